PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA user_version = 2;
PRAGMA application_id = 1346652977;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE sessions (
  id     INTEGER PRIMARY KEY AUTOINCREMENT,
  name   TEXT UNIQUE,
  state  TEXT NOT NULL CHECK (state IN ('open', 'sealed', 'hidden')),
  holder TEXT,
  CHECK ((state = 'hidden') = (name IS NULL))
) STRICT;
INSERT INTO sessions VALUES(1,'$store','open',NULL);
INSERT INTO sessions VALUES(2,'main','open',NULL);
INSERT INTO sessions VALUES(3,'child','open',NULL);
INSERT INTO sessions VALUES(4,'fork','open',NULL);
INSERT INTO sessions VALUES(6,'acme','open',NULL);
CREATE TABLE events (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  session  INTEGER NOT NULL,
  seq      INTEGER NOT NULL,
  time     INTEGER NOT NULL,
  type     TEXT NOT NULL,
  data     TEXT NOT NULL,
  hash     TEXT NOT NULL
) STRICT;
INSERT INTO events VALUES(1,2,0,1798609889890,'session/created','{"by":"operator","id":"main","labels":{"tenant":"a"},"parent":null,"scratch":"/srv/state/scratch/6b2f9e2a7244","surface":null,"uid":0,"workspace":"/srv/project"}','7055a6899b707fc3790caccf37af64a3204951a6cb12414fc3081185b745480c');
INSERT INTO events VALUES(2,2,1,1798609889890,'permission/preset','{"by":"operator","preset":"read-only","uid":0}','e8918b80839532ec6e5436be6d28cb9b25f016a97fac59163b22cf58ee5e025b');
INSERT INTO events VALUES(3,2,2,1798609889890,'sandbox/mode','{"by":"operator","mode":"read-only","uid":0}','ee512a421ffdb600c21e10c1438be4e207f86a09e5d374881b588123d4a7318e');
INSERT INTO events VALUES(4,2,3,1798609889890,'sandbox/network','{"by":"operator","network":"off","uid":0}','6b4302ddbc74c2346b1db7d07ee5912a081ebcfaca44cd9a74921b76aac2e4ff');
INSERT INTO events VALUES(5,2,4,1798609889890,'approval/policy','{"by":"operator","policy":"ask","uid":0}','147c42f217b5d74c3564f8217614717c39619c6badb6c090731fd6e5638c05cb');
INSERT INTO events VALUES(6,2,5,1798609889890,'approval/gate','{"by":"operator","gate":"none","uid":0}','361bb654428bfd741155b7579539fd25c2cf5f3c444caaa7a31598650c61f4a9');
INSERT INTO events VALUES(7,1,0,1798609889890,'store/created','{"by":"operator","events":6,"head":"361bb654428bfd741155b7579539fd25c2cf5f3c444caaa7a31598650c61f4a9","session":"main","uid":0}','417b400f0f6d8e6ef5f75b37f6bafc86b5de847b636987845236715409e55957');
INSERT INTO events VALUES(8,2,6,1798609889970,'policy/context','{"by":"operator","text":"Sandbox policy. This message replaces all earlier ones about the sandbox.\n- Workspace: /srv/project\n- Mode: read-only. Commands can read most files, and write to $TMPDIR.\n- Network: off. Only this session''s own loopback can be reached.\n- Approval: ask. After a denial you may repeat the call once with a justification and the least access that would do, and the user will be asked.\nAttempt the work that you are asked for, even if it may be denied: a denial does no harm and says what is needed. Never work around one.","uid":0}','8e146f16842f46400ecfae27045a61cfedf03d1e9aa6bf74dbe23240d87dc841');
INSERT INTO events VALUES(9,2,7,1798609889981,'turn/start','{"by":"operator","uid":0}','5e115e0aac6ad1b3e6e2f3919cdb3eaa58328db0054be94e96f8b6635bf83625');
INSERT INTO events VALUES(10,2,8,1798609889993,'policy/config','{"default_preset":"workspace-write","defaults":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"hosts":[],"resolved":{},"roots":{"hide":["/srv/home/.ssh","/srv/home/.gnupg","/srv/home/.aws","/srv/home/.kube","/srv/home/.docker","/srv/home/.netrc","/srv/home/.git-credentials"],"protect":[".git/hooks",".git/config"],"read":[],"sensitive":["/srv/state","/srv/config.toml"],"shared":["/dev/shm","/tmp"],"state":"/srv/state","write":[]},"settings":{"approval":{"redundant_escalation":"refuse","refusal_repeats":5,"require_denial":true,"rules":[],"timeout_s":3600},"env":{"pass":[],"set":{}},"gate":{"guarded":["**/generated/**","**/build/tmp/**","**/third_party/**","**/*.pristine/**"],"rules":[]},"hooks":[{"command":"true","timeout_s":30,"tools":["write_file"],"when":"before"}],"limits":{"cpu_percent":null,"jobs":10,"max_timeout_s":600,"memory_mb":null,"open_files":4096,"output_chars":50000,"tasks":null,"timeout_s":180},"log_content":"full","sandbox":{"backends":["bwrap","landlock"],"bwrap":"","runner_command":[],"runner_failure_signatures":[],"witness":true},"surfaces":{}}}','43206753aaa774e4b9a8ab80ff3ff711f526cfb27a2f67a42a99b057f8dc7033');
INSERT INTO events VALUES(11,2,9,1798609889993,'tool/call','{"arguments":{"command":"touch a"},"by":"operator","call_id":"denied","digest":"95ef16d9486c97cea66cec3ef291eca5","summary":"touch a","tool":"bash","uid":0}','65d962e4790e7342238ed4217ecbe824fde26bf808921f1c42af28f68372167e');
INSERT INTO events VALUES(12,2,10,1798609889993,'tool/start','{"approval_id":null,"authority":[{"by":"operator","kind":"switch","seq":2}],"call_id":"denied","confinement":{"hide":["/srv/state","/srv/home/.ssh","/srv/home/.gnupg","/srv/home/.aws","/srv/home/.kube","/srv/home/.docker","/srv/home/.netrc","/srv/home/.git-credentials"],"hosts":[],"mode":"read-only","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/6b2f9e2a7244","workspace":"/srv/project","writable":["/srv/state/scratch/6b2f9e2a7244"]},"engine":"460b14c050508b","gate":null,"policy":{"approval":"ask","gate":"none","mode":"read-only","network":"off"},"workdir":"/srv/project"}','524fccbd20494e42029ccbafca1a41537840a6923b236bd75c4c654355219325');
INSERT INTO events VALUES(13,2,11,1798609890006,'tool/result','{"call_id":"denied","changed_paths":["/srv/project/a"],"changed_paths_cut":false,"code":null,"duration_ms":2,"exit_code":1,"job_id":null,"notes":"[exit code: 1]\n[sandbox: file access denied under read-only mode]\n[denied: create /srv/project/a]\n[Do not work around this denial. If the work needs it, repeat this call once with sandbox_permissions: \"workspace-write\" and a justification; the user will be asked. If one directory is enough, ask for less: write_paths in its place.]","refusals":["98fdeac50acc60a377af01a1cc606adb","a5c0345617a17b673e77db750e4d59bc"],"retry":{"mode":"workspace-write"},"sandbox":{"backend":"bwrap","denials":[{"op":"create","path":"/srv/project/a"}],"denials_cut":false,"denied":true,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"read-only","network":"off"},"signal":null,"spill_path":null,"status":"failed","stderr":"touch: cannot touch ''a'': Read-only file system\n","stderr_bytes":47,"stdout":"","stdout_bytes":0,"stop_turn":false,"subject":"a7f396e0e41c7d594f74357f2284ade0","tool":"bash","truncated":false}','6ce6193ded94a8f815d6d40189428af7a5083e15508ea2d9858c66e91904f13b');
INSERT INTO events VALUES(14,2,12,1798609890033,'tool/call','{"arguments":{"command":"touch a","justification":"The work needs it.","sandbox_permissions":"workspace-write"},"by":"operator","call_id":"retry","digest":"904a3a20fd5faad33836e1d5ce24b08e","summary":"touch a","tool":"bash","uid":0}','f9327e19b49a3d92dc980e33bcf0e0e9c4253ad2f26f1ac84b851426fda2dea6');
INSERT INTO events VALUES(15,2,13,1798609890033,'approval/asked','{"arguments":{"command":"touch a","justification":"The work needs it.","sandbox_permissions":"workspace-write"},"call_id":"retry","denials":[{"op":"create","path":"/srv/project/a"}],"diff":null,"expires_at":1798613490031,"grantable":false,"id":"ace642f2f7e01dfa1","justification":"The work needs it.","masked":0,"request":{"mode":"workspace-write"},"subject":"a7f396e0e41c7d594f74357f2284ade0","summary":"Run this command with write access to the workspace /srv/project (workspace-write).","target_digest":"942510ca8d25527beded747916e2fa2e","tool":"bash","workdir":"/srv/project"}','7234c40befde5ee5619609b9083bdd8d6fe965c332d688d8844f0ab380b03f24');
INSERT INTO events VALUES(16,2,14,1798609890127,'approval/decided','{"by":"reviewer","call_id":"retry","id":"ace642f2f7e01dfa1","outcome":"allowed-once","reason":null,"uid":0}','4d2e5aca000327176930ec59b6945e09ddf2bb0da9ab69886a37b9ea25573110');
INSERT INTO events VALUES(17,2,15,1798609890142,'tool/start','{"approval_id":"ace642f2f7e01dfa1","authority":[{"by":"operator","kind":"switch","seq":2},{"by":"reviewer","kind":"approval","seq":14}],"call_id":"retry","confinement":{"hide":["/srv/state","/srv/home/.ssh","/srv/home/.gnupg","/srv/home/.aws","/srv/home/.kube","/srv/home/.docker","/srv/home/.netrc","/srv/home/.git-credentials"],"hosts":[],"mode":"workspace-write","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/6b2f9e2a7244","workspace":"/srv/project","writable":["/srv/state/scratch/6b2f9e2a7244","/srv/project","/dev/shm","/tmp"]},"engine":"64c729adf1ec3e","gate":null,"policy":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"workdir":"/srv/project"}','b02935c09627f87db38120ff5a4f661678eb3df94536661b016fe710e604107e');
INSERT INTO events VALUES(18,2,16,1798609890154,'tool/result','{"call_id":"retry","changed_paths":["/srv/project/a"],"changed_paths_cut":false,"code":null,"duration_ms":2,"exit_code":0,"job_id":null,"notes":"","retry":null,"sandbox":{"backend":"bwrap","denials":[],"denials_cut":false,"denied":false,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"workspace-write","network":"off"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"subject":"a7f396e0e41c7d594f74357f2284ade0","tool":"bash","truncated":false}','27ccbfde9775e8c489ea51bed982c31779acc0d666b149a053765f8fa8caeb77');
INSERT INTO events VALUES(19,2,17,1798609890164,'permission/preset','{"by":"operator","preset":"workspace-write","uid":0}','5daf6c86863f9f74ce1e1086d5edbf3b16d4cd479a31a207022d8c38b0091fcc');
INSERT INTO events VALUES(20,2,18,1798609890164,'sandbox/mode','{"by":"operator","mode":"workspace-write","uid":0}','843900d20efa9394775280827bf8dccd331287eb1f2477b0742a0ab0b45ff433');
INSERT INTO events VALUES(21,2,19,1798609890177,'sandbox/grant','{"by":"operator","id":"g7ff1e72d","path":"/srv/cache","uid":0}','2f82eae089a6a1a287e0ea99251d60fe6b45861bff3c46356bb4093018488c22');
INSERT INTO events VALUES(22,2,20,1798609890189,'tool/call','{"arguments":{"content":"é\n","path":"b"},"by":"operator","call_id":"edit","digest":"019f5bc819195fcd68a34aefd91a786e","summary":"b","tool":"write_file","uid":0}','249c40b535430735ec3a37e307a982f1edf10d4521966f43ca60aa35ea30f755');
INSERT INTO events VALUES(23,2,21,1798609890192,'hook/start','{"call_id":"edit","call_seq":20,"command":"true","confinement":{"hide":["/srv/state","/srv/home/.ssh","/srv/home/.gnupg","/srv/home/.aws","/srv/home/.kube","/srv/home/.docker","/srv/home/.netrc","/srv/home/.git-credentials"],"hosts":[],"mode":"workspace-write","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/6b2f9e2a7244","workspace":"/srv/project","writable":["/srv/state/scratch/6b2f9e2a7244","/srv/project","/dev/shm","/tmp","/srv/cache"]},"engine":"293ef1c238c67b","when":"before"}','defbc8c03541a5a7a113472a07ef9ff4e58dfb6f9541f8d7a349da62a35f64e4');
INSERT INTO events VALUES(24,2,22,1798609890202,'hook/result','{"call_id":"edit","exit_code":0,"output":"[no output]","start_seq":21,"status":"ok","when":"before"}','43079d0ba2c588b95ea9eaa5ffc320cc5464a4c69abe9810ca5f872171273363');
INSERT INTO events VALUES(25,2,23,1798609890204,'tool/start','{"approval_id":null,"authority":[{"by":"operator","kind":"switch","seq":18},{"by":"operator","kind":"grant","seq":19}],"call_id":"edit","confinement":{"hide":["/srv/state","/srv/home/.ssh","/srv/home/.gnupg","/srv/home/.aws","/srv/home/.kube","/srv/home/.docker","/srv/home/.netrc","/srv/home/.git-credentials"],"hosts":[],"mode":"workspace-write","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/6b2f9e2a7244","workspace":"/srv/project","writable":["/srv/state/scratch/6b2f9e2a7244","/srv/project","/dev/shm","/tmp","/srv/cache"]},"engine":"293ef1c238c67b","gate":null,"policy":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"workdir":"/srv/project"}','55ba8688b4e522a629e52ae1b7dbcf5d54b0066a092be158f5c331090a642de0');
INSERT INTO events VALUES(26,2,24,1798609890208,'tool/result','{"call_id":"edit","changed_paths":["/srv/project/b"],"changed_paths_cut":false,"code":null,"diff":"--- /dev/null\n+++ /srv/project/b\n@@ -0,0 +1 @@\n+é\n","duration_ms":2,"exit_code":null,"job_id":null,"notes":"Created /srv/project/b (3 bytes).","retry":null,"sandbox":{"backend":null,"denials":[],"denials_cut":false,"denied":false,"enforcement":"full","evidence":"fence","gaps":[],"mode":"workspace-write","network":"off"},"seen":{"0e4a4467cdc37e0ec66abdb2536f802b":"6d3af0ec1dd605470539ca62d2d38a53"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"subject":"ab5507e963251e9cfea4b616ce832dff","tool":"write_file","truncated":false}','35f59527f451d8b5a19b491c5c0088022c760cae4123577d9fec2d2e2911c303');
INSERT INTO events VALUES(27,2,25,1798609890219,'tool/call','{"arguments":{},"by":"operator","call_id":"faulty","digest":"9091f79c3f0a8a41464b7c13a30c56ac","summary":"","tool":"bash","uid":0}','755ec5904e96fcba73876d83ed50fb0961688f3a60e9f7531d621a15bf8a2f49');
INSERT INTO events VALUES(28,2,26,1798609890219,'tool/result','{"call_id":"faulty","changed_paths":null,"changed_paths_cut":false,"code":"INVALID_ARGUMENTS","duration_ms":0,"exit_code":null,"job_id":null,"notes":"Error, and nothing ran: bash needs the argument command","retry":null,"sandbox":null,"signal":null,"spill_path":null,"status":"error","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"subject":"9091f79c3f0a8a41464b7c13a30c56ac","tool":"bash","truncated":false}','74a139350c0aeac173e0a9ce3a2b62ef7f736d0418cc661985e3421933f11e1e');
INSERT INTO events VALUES(29,2,27,1798609890231,'chat/message','{"text":"hi"}','3af943511c730d7c7edc23992cd7020cdf7a445a0803b5f238849cdb0f37d639');
INSERT INTO events VALUES(30,2,28,1798609890235,'tool/call','{"arguments":{"background":true,"command":"true"},"by":"operator","call_id":"job","digest":"09fb3f855890d13f284c41fcf92fba8a","summary":"true","tool":"bash","uid":0}','bc4aba1d65e69ac1ae932593729c0a8e915190807b5907aba5ece07bd6cc4097');
INSERT INTO events VALUES(31,2,29,1798609890235,'tool/start','{"approval_id":null,"authority":[{"by":"operator","kind":"switch","seq":18},{"by":"operator","kind":"grant","seq":19}],"call_id":"job","confinement":{"hide":["/srv/state","/srv/home/.ssh","/srv/home/.gnupg","/srv/home/.aws","/srv/home/.kube","/srv/home/.docker","/srv/home/.netrc","/srv/home/.git-credentials"],"hosts":[],"mode":"workspace-write","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/6b2f9e2a7244","workspace":"/srv/project","writable":["/srv/state/scratch/6b2f9e2a7244","/srv/project","/dev/shm","/tmp","/srv/cache"]},"engine":"6d594fa5f36659","gate":null,"policy":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"workdir":"/srv/project"}','27406cec9d6e039baf028566189374a3981e7f486f38db541084a3d5da526c2c');
INSERT INTO events VALUES(32,2,30,1798609890236,'job/start','{"call_id":"job","call_seq":28,"engine":"6d594fa5f36659","job_id":"j0a07a458"}','346b6b64225698446aed485cec9991db041708365fee4cd28cf5b694c91c5430');
INSERT INTO events VALUES(33,2,31,1798609890246,'tool/result','{"call_id":"job","changed_paths":null,"changed_paths_cut":false,"code":null,"duration_ms":9,"exit_code":null,"job_id":"j0a07a458","notes":"[started the background job j0a07a458; job_output gives its output]","retry":null,"sandbox":{"backend":"bwrap","denials":[],"denials_cut":false,"denied":false,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"workspace-write","network":"off"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"subject":"bec1571d082346cd4f62f9bd2b898677","tool":"bash","truncated":false}','aab5a8913c41c05e1511a1fff575de2dc9032b1e2adec4b141a2fc3fb9e9f0ff');
INSERT INTO events VALUES(34,2,32,1798609890247,'job/end','{"call_id":"job","changed_paths":[],"changed_paths_cut":false,"code":null,"duration_ms":1,"exit_code":0,"job_id":"j0a07a458","notes":"","retry":null,"sandbox":{"backend":"bwrap","denials":[],"denials_cut":false,"denied":false,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"workspace-write","network":"off"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"subject":"bec1571d082346cd4f62f9bd2b898677","tool":"bash","truncated":false}','27b077dad9eb188e3cf041e45df97396cac579fa5ccb6447dda99767efa4953b');
INSERT INTO events VALUES(35,3,0,1798609891234,'session/created','{"basis":{"events":33,"head":"27b077dad9eb188e3cf041e45df97396cac579fa5ccb6447dda99767efa4953b"},"by":"operator","id":"child","labels":{"tenant":"a"},"parent":"main","scratch":"/srv/state/scratch/217e9d5184e6","source":"delegation","surface":null,"uid":0,"workspace":"/srv/project"}','8ba0b4acb7114c431a324b7f0edc8aa1febd2e6217c9c364731f0d2bf0a2b6d0');
INSERT INTO events VALUES(36,3,1,1798609891234,'permission/preset','{"by":"operator","preset":"workspace-write","source":"delegation","uid":0}','56cc70ca5abb34a4d5a1ec6671e2b175e044d4aa9710449c811ffdcb6d69938b');
INSERT INTO events VALUES(37,3,2,1798609891234,'sandbox/mode','{"by":"operator","mode":"workspace-write","source":"delegation","uid":0}','a0f2f14e4f11a749f21344f845591dbcd0aabf96284ef087c42fd89d1e6d9287');
INSERT INTO events VALUES(38,3,3,1798609891234,'sandbox/network','{"by":"operator","network":"off","source":"delegation","uid":0}','7d7386c0c220231b2de6bc89b49dce06e27ab0e73b23a9ff17325aa496376ef4');
INSERT INTO events VALUES(39,3,4,1798609891234,'approval/policy','{"by":"operator","policy":"ask","source":"delegation","uid":0}','f8ee2ea90bd69a04dbb3f2e535edb9711ce1e10af8e9e0a9c5d8e5bbafe5ba9a');
INSERT INTO events VALUES(40,3,5,1798609891234,'approval/gate','{"by":"operator","gate":"none","source":"delegation","uid":0}','d3707112fd4ebb61dfdf940dc0f2ba52cca07c96c3ea4361779e2f336ed80527');
INSERT INTO events VALUES(41,3,6,1798609891234,'sandbox/grant','{"by":"operator","id":"g7ff1e72d","path":"/srv/cache","source":"delegation","uid":0}','c6975d6f947caa9e8b674b0e573cba6438ebca7551d9640c7821498c6c5d4268');
INSERT INTO events VALUES(42,1,1,1798609891234,'store/created','{"by":"operator","events":7,"head":"c6975d6f947caa9e8b674b0e573cba6438ebca7551d9640c7821498c6c5d4268","session":"child","source":"delegation","uid":0}','a7e890993fec390ac8482da7d6f15c927dcbc910d971fcf2224c99209b30ffae');
INSERT INTO events VALUES(43,3,7,1798609891246,'session/locked','{"by":"operator","reason":"","uid":0}','4ebd71f2bc0472b609b3bd4da8ad2db833b95ce58e014fcfc4aaa46eaa9241dd');
INSERT INTO events VALUES(44,4,0,1798609889890,'session/created','{"by":"operator","id":"main","labels":{"tenant":"a"},"parent":null,"scratch":"/srv/state/scratch/6b2f9e2a7244","surface":null,"uid":0,"workspace":"/srv/project"}','7055a6899b707fc3790caccf37af64a3204951a6cb12414fc3081185b745480c');
INSERT INTO events VALUES(45,4,1,1798609889890,'permission/preset','{"by":"operator","preset":"read-only","uid":0}','e8918b80839532ec6e5436be6d28cb9b25f016a97fac59163b22cf58ee5e025b');
INSERT INTO events VALUES(46,4,2,1798609889890,'sandbox/mode','{"by":"operator","mode":"read-only","uid":0}','ee512a421ffdb600c21e10c1438be4e207f86a09e5d374881b588123d4a7318e');
INSERT INTO events VALUES(47,4,3,1798609889890,'sandbox/network','{"by":"operator","network":"off","uid":0}','6b4302ddbc74c2346b1db7d07ee5912a081ebcfaca44cd9a74921b76aac2e4ff');
INSERT INTO events VALUES(48,4,4,1798609889890,'approval/policy','{"by":"operator","policy":"ask","uid":0}','147c42f217b5d74c3564f8217614717c39619c6badb6c090731fd6e5638c05cb');
INSERT INTO events VALUES(49,4,5,1798609889890,'approval/gate','{"by":"operator","gate":"none","uid":0}','361bb654428bfd741155b7579539fd25c2cf5f3c444caaa7a31598650c61f4a9');
INSERT INTO events VALUES(50,4,6,1798609891258,'session/forked','{"at":5,"basis":{"events":33,"head":"27b077dad9eb188e3cf041e45df97396cac579fa5ccb6447dda99767efa4953b"},"by":"operator","forked_from":"main","id":"fork","labels":{"tenant":"a"},"parent":null,"scratch":"/srv/state/scratch/fcf555ddbb7e","source":"fork","surface":null,"uid":0,"workspace":"/srv/project"}','45a6572e29de3b32f6d849550bc2e3bbe80120a83e91689c1168b466f72e5e2a');
INSERT INTO events VALUES(51,4,7,1798609891258,'permission/preset','{"by":"operator","preset":"workspace-write","source":"fork","uid":0}','49f5be3c2c16d5b6dc06410433eeb9fbadc7c882f957eedd4f419cfc10ff8c78');
INSERT INTO events VALUES(52,4,8,1798609891258,'sandbox/mode','{"by":"operator","mode":"workspace-write","source":"fork","uid":0}','87e537943af2dbf0577c1957799aafd836a7f23dcde5ebd744e196271dfffebb');
INSERT INTO events VALUES(53,4,9,1798609891258,'sandbox/network','{"by":"operator","network":"off","source":"fork","uid":0}','4094b27c8732e6ecc7748aae957bcaed85c4f60877001ae9788bd5a4321726ca');
INSERT INTO events VALUES(54,4,10,1798609891258,'approval/policy','{"by":"operator","policy":"ask","source":"fork","uid":0}','5b28c428493c538ea6abd7e9b4f85e23e1af64c16bf13f65381060cdc5971719');
INSERT INTO events VALUES(55,4,11,1798609891258,'approval/gate','{"by":"operator","gate":"none","source":"fork","uid":0}','9d2f7c8f2c04094d5229a426b300170d0704b0437d00025214904422949dacfe');
INSERT INTO events VALUES(56,4,12,1798609891258,'sandbox/grant','{"by":"operator","id":"g7ff1e72d","path":"/srv/cache","source":"fork","uid":0}','8cc976cd3b119680b871ec2a5002973fcc8ac4502ce37a3c75639503b95fd130');
INSERT INTO events VALUES(57,1,2,1798609891258,'store/created','{"by":"operator","events":13,"head":"8cc976cd3b119680b871ec2a5002973fcc8ac4502ce37a3c75639503b95fd130","session":"fork","source":"fork","uid":0}','9a0c8044ae96d879ece4c0b9a3338e1b39d23c72c6c650c5cf2c9f63701aa49d');
INSERT INTO events VALUES(64,1,3,1798609891269,'store/created','{"by":"operator","events":6,"head":"9a152d7fd8bca1047f2af2bd8caf548b0bbe876c5c811b0a75b0440c1392e103","session":"gone","uid":0}','d5ba6a450492f97b297b597697ac5855e10731bf1f76aec03a31cfbda9aa362d');
INSERT INTO events VALUES(65,1,4,1798609891280,'store/deleted','{"by":"operator","events":6,"head":"9a152d7fd8bca1047f2af2bd8caf548b0bbe876c5c811b0a75b0440c1392e103","scratch":"bf45b3479169","session":"gone","uid":0}','2b4f50ebdfd1cf04d9ed6e4f68ce6d7898260c398a34ec01eff0fd7fedcac22a');
INSERT INTO events VALUES(66,6,0,1798609891358,'session/created','{"bounds":["/srv/acme"],"by":"operator","env":{"TENANT":"acme"},"id":"acme","isolated":true,"labels":{},"limits":{"running_calls":4},"parent":null,"private_tmp":true,"read":["/srv/cache"],"requires":["tenancy"],"scratch":"/srv/state/scratch/553009d8f6cb","surface":null,"uid":0,"workspace":"/srv/acme"}','3ad06b95d70963d7c6f5e0cebc5b2c3b72fb0028a8b83626dbb5e413ee7a21b0');
INSERT INTO events VALUES(67,6,1,1798609891358,'permission/preset','{"by":"operator","preset":"workspace-write","uid":0}','24e10b1914b6a8969af8d4f20d73a072de1bff5643f78d4b4ff353b1237987b1');
INSERT INTO events VALUES(68,6,2,1798609891358,'sandbox/mode','{"by":"operator","mode":"workspace-write","uid":0}','e6950bfd6f4c463943bdffafb8633500d60c5c19cf2389b397dce587ee85dc17');
INSERT INTO events VALUES(69,6,3,1798609891358,'sandbox/network','{"by":"operator","network":"off","uid":0}','44503c10edf1a34e01deb05f2065731f08492a2e84be9428364ea8abbc25c034');
INSERT INTO events VALUES(70,6,4,1798609891358,'approval/policy','{"by":"operator","policy":"ask","uid":0}','b5e997af0f446d7c677ea804ba6b1f23ec65c5b434c184e7aaea5b2fea50c8e2');
INSERT INTO events VALUES(71,6,5,1798609891358,'approval/gate','{"by":"operator","gate":"none","uid":0}','44bd885f0dc5fc03dfed25009788b1949607982b3b5dc5d8837f135d770e06aa');
INSERT INTO events VALUES(72,1,5,1798609891358,'store/created','{"by":"operator","events":6,"head":"44bd885f0dc5fc03dfed25009788b1949607982b3b5dc5d8837f135d770e06aa","session":"acme","uid":0}','496e5f09c591ef411e22b0034e7f3a7c15139cf88a9aef7bd9aba1edb5fb04c5');
INSERT INTO events VALUES(73,6,6,1798609891372,'policy/config','{"default_preset":"workspace-write","defaults":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"hosts":[],"resolved":{},"roots":{"hide":["/srv/home/.ssh","/srv/home/.gnupg","/srv/home/.aws","/srv/home/.kube","/srv/home/.docker","/srv/home/.netrc","/srv/home/.git-credentials"],"protect":[".git/hooks",".git/config"],"read":[],"sensitive":["/srv/state","/srv/config.toml"],"shared":["/dev/shm","/tmp"],"state":"/srv/state","system":["/usr","/bin","/sbin","/lib","/lib32","/lib64","/libx32","/etc"],"write":[]},"settings":{"approval":{"redundant_escalation":"refuse","refusal_repeats":5,"require_denial":true,"rules":[],"timeout_s":3600},"env":{"pass":[],"set":{}},"gate":{"guarded":["**/generated/**","**/build/tmp/**","**/third_party/**","**/*.pristine/**"],"rules":[]},"hooks":[{"command":"true","timeout_s":30,"tools":["write_file"],"when":"before"}],"limits":{"cpu_percent":null,"jobs":10,"max_timeout_s":600,"memory_mb":null,"open_files":4096,"output_chars":50000,"tasks":null,"timeout_s":180},"log_content":"full","sandbox":{"backends":["bwrap","landlock"],"bwrap":"","runner_command":[],"runner_failure_signatures":[],"witness":true},"surfaces":{}}}','8bdc9ab5382f476054660b7d5a2e804ccccad5dd9c26a0a8cae134e47aa18126');
INSERT INTO events VALUES(74,6,7,1798609891372,'tool/call','{"arguments":{"command":"touch a"},"by":"operator","call_id":"c-ec96496bae86eab0","digest":"95ef16d9486c97cea66cec3ef291eca5","summary":"touch a","tool":"bash","uid":0}','6d09a5bd49b0f5c9df3f0ef079955c21af24905cf6f8269c99ab3fd5c9e851e1');
INSERT INTO events VALUES(75,6,8,1798609891372,'tool/start','{"approval_id":null,"authority":[{"by":"operator","kind":"switch","seq":2}],"call_id":"c-ec96496bae86eab0","confinement":{"env":{"TENANT":"acme"},"hide":["/srv/state","/srv/home/.ssh","/srv/home/.gnupg","/srv/home/.aws","/srv/home/.kube","/srv/home/.docker","/srv/home/.netrc","/srv/home/.git-credentials"],"home":"/srv/state/scratch/553009d8f6cb/home","hosts":[],"isolated":true,"mode":"workspace-write","network":"off","private_tmp":true,"protect":["/srv/acme/.git/hooks","/srv/acme/.git/config"],"readable":["/srv/acme","/srv/cache"],"scratch":"/srv/state/scratch/553009d8f6cb","system":["/usr","/bin","/sbin","/lib","/lib32","/lib64","/libx32","/etc"],"workspace":"/srv/acme","writable":["/srv/state/scratch/553009d8f6cb","/srv/acme"]},"engine":"d3555f442cdd5c","gate":null,"policy":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"workdir":"/srv/acme"}','643b59d01a162c03301de848ccfd6e6c18fdef78163e06265b57785e43bf0dbe');
INSERT INTO events VALUES(76,6,9,1798609891397,'tool/result','{"call_id":"c-ec96496bae86eab0","changed_paths":["/srv/acme/a"],"changed_paths_cut":false,"code":null,"duration_ms":2,"exit_code":0,"job_id":null,"notes":"","retry":null,"sandbox":{"backend":"bwrap","denials":[],"denials_cut":false,"denied":false,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"workspace-write","network":"off"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"subject":"a7f396e0e41c7d594f74357f2284ade0","tool":"bash","truncated":false}','67faf96c2359b2327c4809f7581334f2247fa2d15a9b2cc16c8b7561c8960b95');
INSERT INTO events VALUES(77,1,6,1798609891407,'store/checkpoint','{"by":"operator","cursor":"76","heads":[{"events":10,"head":"67faf96c2359b2327c4809f7581334f2247fa2d15a9b2cc16c8b7561c8960b95","session":"acme"},{"events":8,"head":"4ebd71f2bc0472b609b3bd4da8ad2db833b95ce58e014fcfc4aaa46eaa9241dd","session":"child"},{"events":33,"head":"27b077dad9eb188e3cf041e45df97396cac579fa5ccb6447dda99767efa4953b","session":"main"}],"uid":0}','e6a61158a84a46cfe7bd05ae0cb05e0ee6d16a75d164b63762ca2f0c8256b75c');
CREATE TABLE tags (
  session INTEGER NOT NULL,
  tag     TEXT NOT NULL,
  seq     INTEGER NOT NULL,
  PRIMARY KEY (session, tag, seq)
) STRICT, WITHOUT ROWID;
INSERT INTO tags VALUES(2,'@ask:ace642f2f7e01dfa1',13);
INSERT INTO tags VALUES(2,'@ask:ace642f2f7e01dfa1',14);
INSERT INTO tags VALUES(2,'@label:tenant=a',0);
INSERT INTO tags VALUES(2,'asked:a7f396e0e41c7d594f74357f2284ade0',13);
INSERT INTO tags VALUES(2,'call:denied',9);
INSERT INTO tags VALUES(2,'call:denied',10);
INSERT INTO tags VALUES(2,'call:denied',11);
INSERT INTO tags VALUES(2,'call:edit',20);
INSERT INTO tags VALUES(2,'call:edit',21);
INSERT INTO tags VALUES(2,'call:edit',22);
INSERT INTO tags VALUES(2,'call:edit',23);
INSERT INTO tags VALUES(2,'call:edit',24);
INSERT INTO tags VALUES(2,'call:faulty',25);
INSERT INTO tags VALUES(2,'call:faulty',26);
INSERT INTO tags VALUES(2,'call:job',28);
INSERT INTO tags VALUES(2,'call:job',29);
INSERT INTO tags VALUES(2,'call:job',30);
INSERT INTO tags VALUES(2,'call:job',31);
INSERT INTO tags VALUES(2,'call:job',32);
INSERT INTO tags VALUES(2,'call:retry',12);
INSERT INTO tags VALUES(2,'call:retry',13);
INSERT INTO tags VALUES(2,'call:retry',15);
INSERT INTO tags VALUES(2,'call:retry',16);
INSERT INTO tags VALUES(2,'denied',11);
INSERT INTO tags VALUES(2,'failed:a7f396e0e41c7d594f74357f2284ade0',11);
INSERT INTO tags VALUES(2,'refusal:98fdeac50acc60a377af01a1cc606adb',11);
INSERT INTO tags VALUES(2,'refusal:a5c0345617a17b673e77db750e4d59bc',11);
INSERT INTO tags VALUES(2,'seen:0e4a4467cdc37e0ec66abdb2536f802b',24);
INSERT INTO tags VALUES(3,'@label:tenant=a',0);
INSERT INTO tags VALUES(3,'@parent:main',0);
INSERT INTO tags VALUES(4,'@label:tenant=a',6);
INSERT INTO tags VALUES(6,'call:c-ec96496bae86eab0',7);
INSERT INTO tags VALUES(6,'call:c-ec96496bae86eab0',8);
INSERT INTO tags VALUES(6,'call:c-ec96496bae86eab0',9);
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO secrets VALUES('salt','fef0268650808ee13298c9d7137798c2bc69a9b94dd0fd5cc3cefebd35199c78');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('sessions',6);
INSERT INTO sqlite_sequence VALUES('events',77);
CREATE UNIQUE INDEX events_by_seq ON events (session, seq);
CREATE INDEX events_by_type ON events (session, type, seq);
CREATE INDEX tags_across_sessions ON tags (tag) WHERE tag >= '@' AND tag < 'A';
CREATE TRIGGER events_are_not_changed BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER events_are_not_replaced BEFORE INSERT ON events
WHEN EXISTS (SELECT 1 FROM events WHERE session = NEW.session AND seq >= NEW.seq)
  OR EXISTS (SELECT 1 FROM events WHERE position = NEW.position)
BEGIN SELECT RAISE(ABORT, 'the log is append-only'); END;
CREATE TRIGGER events_go_only_with_their_session BEFORE DELETE ON events
WHEN (SELECT state FROM sessions WHERE id = OLD.session) IS NOT 'hidden'
BEGIN SELECT RAISE(ABORT, 'only a whole session can be deleted'); END;
CREATE VIEW audit_events (session, seq, time, type, data, hash) AS
SELECT name, seq, time, type, data, hash
FROM sessions JOIN events ON events.session = sessions.id
WHERE name IS NOT NULL;
CREATE TRIGGER events_come_from_a_newer_release BEFORE INSERT ON events
WHEN NOT upgrade_paddock_to_write_to_this_log()
BEGIN SELECT RAISE(ABORT, 'upgrade Paddock to write to this log'); END;
COMMIT;

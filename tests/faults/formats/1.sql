PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA user_version = 1;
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
CREATE TABLE events (
  position INTEGER PRIMARY KEY AUTOINCREMENT,
  session  INTEGER NOT NULL,
  seq      INTEGER NOT NULL,
  time     INTEGER NOT NULL,
  type     TEXT NOT NULL,
  data     TEXT NOT NULL,
  hash     TEXT NOT NULL
) STRICT;
INSERT INTO events VALUES(1,2,0,1798191938257,'session/created','{"by":"operator","id":"main","labels":{"tenant":"a"},"parent":null,"scratch":"/srv/state/scratch/f16e9e9fd707","surface":null,"uid":0,"workspace":"/srv/project"}','ac95bdc5088ca7266ee50aec565e1fd4e5e25409e9db2a16f392156c697c75f5');
INSERT INTO events VALUES(2,2,1,1798191938257,'permission/preset','{"by":"operator","preset":"read-only","uid":0}','690de0d5d4eb91c3778383a9dbe24ba26d2133ca345ca31adc8815a02412201f');
INSERT INTO events VALUES(3,2,2,1798191938257,'sandbox/mode','{"by":"operator","mode":"read-only","uid":0}','483cc18f64415b2174847c25693fa1c47570774f2e45e0a438078a4093c8bce8');
INSERT INTO events VALUES(4,2,3,1798191938257,'sandbox/network','{"by":"operator","network":"off","uid":0}','707fd472a8487042b8023a64114856395f686452fd2dfd6702789fc5475d4b8d');
INSERT INTO events VALUES(5,2,4,1798191938257,'approval/policy','{"by":"operator","policy":"ask","uid":0}','0c24e098b287daf4a47d952bd7f71f9dd29455dc154a1a25923c5337606be546');
INSERT INTO events VALUES(6,2,5,1798191938257,'approval/gate','{"by":"operator","gate":"none","uid":0}','0fd89794c3f58ff21975c63be363eb743b7f36455e6c18ab350afb509262259b');
INSERT INTO events VALUES(7,1,0,1798191938257,'store/created','{"by":"operator","events":6,"head":"0fd89794c3f58ff21975c63be363eb743b7f36455e6c18ab350afb509262259b","session":"main","uid":0}','5deceabae44bdc5e8a843fb30d30ffaf0d4d6483fbe566b7b3635110ac1b2d91');
INSERT INTO events VALUES(8,2,6,1798191938270,'policy/context','{"by":"operator","text":"Sandbox policy. This message replaces all earlier ones about the sandbox.\n- Workspace: /srv/project\n- Mode: read-only. Commands can read most files, and write to $TMPDIR.\n- Network: off. Only this session''s own loopback can be reached.\n- Approval: ask. After a denial you may repeat the call once with a justification and the least access that would do, and the user will be asked.\nAttempt the work that you are asked for, even if it may be denied: a denial does no harm and says what is needed. Never work around one.","uid":0}','0afb7735aab2fcb225e859cd379a1896e8189063bf0a32de5f827016bd94ebde');
INSERT INTO events VALUES(9,2,7,1798191938280,'turn/start','{"by":"operator","uid":0}','01df74cc0799bf6c08ccd0fdd97661cf70f20c34e82b93c64a7032c3ef204b7f');
INSERT INTO events VALUES(10,2,8,1798191938293,'policy/config','{"default_preset":"workspace-write","defaults":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"hosts":[],"resolved":{},"roots":{"hide":["/srv/operator/.ssh","/srv/operator/.gnupg","/srv/operator/.aws","/srv/operator/.kube","/srv/operator/.docker","/srv/operator/.netrc","/srv/operator/.git-credentials"],"protect":[".git/hooks",".git/config"],"read":[],"sensitive":["/srv/state","/srv/operator/config.toml"],"shared":["/dev/shm","/tmp"],"state":"/srv/state","write":[]},"settings":{"approval":{"redundant_escalation":"refuse","refusal_repeats":5,"require_denial":true,"rules":[],"timeout_s":3600},"env":{"pass":[],"set":{}},"gate":{"guarded":["**/generated/**","**/build/tmp/**","**/third_party/**","**/*.pristine/**"],"rules":[]},"hooks":[{"command":"true","timeout_s":30,"tools":["write_file"],"when":"before"}],"limits":{"cpu_percent":null,"jobs":10,"max_timeout_s":600,"memory_mb":null,"open_files":4096,"output_chars":50000,"tasks":null,"timeout_s":180},"log_content":"full","sandbox":{"backends":["bwrap","landlock"],"bwrap":"","runner_command":[],"runner_failure_signatures":[],"witness":true},"surfaces":{}}}','13992437d79440b09711a5e4009204bd9e6ec2252add2afc18d5d127439f482e');
INSERT INTO events VALUES(11,2,9,1798191938293,'tool/call','{"arguments":{"command":"touch a"},"by":"operator","call_id":"denied","digest":"aee548723a048e9e5e119c778e6cdf22","summary":"touch a","tool":"bash","uid":0}','77f4ee9471376f5d3d1a51b37a4f581e75a2d1442e2ac7bf14ad0c62708a5343');
INSERT INTO events VALUES(12,2,10,1798191938294,'tool/start','{"approval_id":null,"authority":[{"by":"operator","kind":"switch","seq":2}],"call_id":"denied","confinement":{"hide":["/srv/state","/srv/operator/.ssh","/srv/operator/.gnupg","/srv/operator/.aws","/srv/operator/.kube","/srv/operator/.docker","/srv/operator/.netrc","/srv/operator/.git-credentials"],"hosts":[],"mode":"read-only","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/f16e9e9fd707","workspace":"/srv/project","writable":["/srv/state/scratch/f16e9e9fd707"]},"engine":"ed93e828a36835","gate":null,"policy":{"approval":"ask","gate":"none","mode":"read-only","network":"off"},"workdir":"/srv/project"}','e18af4ae4ca44dabfafaeb9a092b2ad8f08cae301370dddb72aec935b3351293');
INSERT INTO events VALUES(13,2,11,1798191938313,'tool/result','{"call_id":"denied","changed_paths":["/srv/project/a"],"code":null,"duration_ms":5,"exit_code":1,"job_id":null,"notes":"[exit code: 1]\n[sandbox: file access denied under read-only mode]\n[denied: create /srv/project/a]\n[Do not work around this denial. If the work needs it, repeat this call once with sandbox_permissions: \"workspace-write\" and a justification; the user will be asked. If one directory is enough, ask for less: write_paths in its place.]","retry":{"mode":"workspace-write"},"sandbox":{"backend":"bwrap","denials":[{"op":"create","path":"/srv/project/a"}],"denied":true,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"read-only","network":"off"},"signal":null,"spill_path":null,"status":"failed","stderr":"touch: cannot touch ''a'': Read-only file system\n","stderr_bytes":47,"stdout":"","stdout_bytes":0,"stop_turn":false,"tool":"bash","truncated":false}','7789ccaa654a9517d4b926e082a75787f56f6fdcd9bff6ee8a502f37c354c1e0');
INSERT INTO events VALUES(14,2,12,1798191938332,'tool/call','{"arguments":{"command":"touch a","justification":"The work needs it.","sandbox_permissions":"workspace-write"},"by":"operator","call_id":"retry","digest":"b9bc6fef54213df721d0e041f3c38581","summary":"touch a","tool":"bash","uid":0}','c636151d517d88a603cbaded440c54ce662be662fc1bcd3c9aeba71774a66032');
INSERT INTO events VALUES(15,2,13,1798191938333,'approval/asked','{"arguments":{"command":"touch a","justification":"The work needs it.","sandbox_permissions":"workspace-write"},"call_id":"retry","denials":[{"op":"create","path":"/srv/project/a"}],"diff":null,"expires_at":1798195538331,"grantable":false,"id":"afccc1abb70efcf8b","justification":"The work needs it.","request":{"mode":"workspace-write"},"summary":"Run this command with write access to the workspace /srv/project (workspace-write).","target_digest":"1457165c99e25087a9c13ed1d7df0523","tool":"bash","workdir":"/srv/project"}','8af1a2828479431c4f9f9b75383827df5d4f68788aa977090fe32eb30a4f6200');
INSERT INTO events VALUES(16,2,14,1798191938537,'approval/decided','{"by":"reviewer","call_id":"retry","id":"afccc1abb70efcf8b","outcome":"allowed-once","reason":null,"uid":0}','16c55640476d0c3edf96605012fbb1afe1b307ec1e1f6584942cff3bb00fb4d0');
INSERT INTO events VALUES(17,2,15,1798191938557,'tool/start','{"approval_id":"afccc1abb70efcf8b","authority":[{"by":"operator","kind":"switch","seq":2},{"by":"reviewer","kind":"approval","seq":14}],"call_id":"retry","confinement":{"hide":["/srv/state","/srv/operator/.ssh","/srv/operator/.gnupg","/srv/operator/.aws","/srv/operator/.kube","/srv/operator/.docker","/srv/operator/.netrc","/srv/operator/.git-credentials"],"hosts":[],"mode":"workspace-write","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/f16e9e9fd707","workspace":"/srv/project","writable":["/srv/state/scratch/f16e9e9fd707","/srv/project","/dev/shm","/tmp"]},"engine":"8b7b8325bccb19","gate":null,"policy":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"workdir":"/srv/project"}','bec744a5376da06399a038fc3f7ec88f103d88d26001a00ef79fa709875f2e7c');
INSERT INTO events VALUES(18,2,16,1798191938577,'tool/result','{"call_id":"retry","changed_paths":["/srv/project/a"],"code":null,"duration_ms":5,"exit_code":0,"job_id":null,"notes":"","retry":null,"sandbox":{"backend":"bwrap","denials":[],"denied":false,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"workspace-write","network":"off"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"tool":"bash","truncated":false}','7a88a92e85fcb64a6563642cd19a874308cf5556fbebf343de66fdc4098440d5');
INSERT INTO events VALUES(19,2,17,1798191938591,'permission/preset','{"by":"operator","preset":"workspace-write","uid":0}','cace628ce6917cbe8669f20be29dcebfe91cfcb6b513c875e51676f0b998fafd');
INSERT INTO events VALUES(20,2,18,1798191938591,'sandbox/mode','{"by":"operator","mode":"workspace-write","uid":0}','42cf23d4c95ae8c461ed200ee7fcacce5ead79327ea108f4468c4fd923f5389d');
INSERT INTO events VALUES(21,2,19,1798191938605,'sandbox/grant','{"by":"operator","id":"g622eed5f","path":"/srv/cache","uid":0}','3fd9d7d16d5d8fd669c959cb6285cae3e8c8dbfb85bdac8111c03284d1058354');
INSERT INTO events VALUES(22,2,20,1798191938619,'tool/call','{"arguments":{"content":"é\n","path":"b"},"by":"operator","call_id":"edit","digest":"5a8be18898cc53b01eb4f019827a2ed0","summary":"b","tool":"write_file","uid":0}','b8e38227f1f73a7f99c1c1bc01be28631fa33b9d8c5da377eef2457882883d0b');
INSERT INTO events VALUES(23,2,21,1798191938621,'hook/start','{"call_id":"edit","command":"true","confinement":{"hide":["/srv/state","/srv/operator/.ssh","/srv/operator/.gnupg","/srv/operator/.aws","/srv/operator/.kube","/srv/operator/.docker","/srv/operator/.netrc","/srv/operator/.git-credentials"],"hosts":[],"mode":"workspace-write","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/f16e9e9fd707","workspace":"/srv/project","writable":["/srv/state/scratch/f16e9e9fd707","/srv/project","/dev/shm","/tmp","/srv/cache"]},"engine":"39205c9578bd82","when":"before"}','ad0204f74958cc7e5041709c7a451eae1d8b7f7f6796444e3fbd70ba77836599');
INSERT INTO events VALUES(24,2,22,1798191938640,'hook/result','{"call_id":"edit","exit_code":0,"output":"[no output]","status":"ok","when":"before"}','c45ca7532e3e104c877d0670a3599a784f7df9ac1f3081a752d6e7c4d2dfb872');
INSERT INTO events VALUES(25,2,23,1798191938644,'tool/start','{"approval_id":null,"authority":[{"by":"operator","kind":"switch","seq":18},{"by":"operator","kind":"grant","seq":19}],"call_id":"edit","confinement":{"hide":["/srv/state","/srv/operator/.ssh","/srv/operator/.gnupg","/srv/operator/.aws","/srv/operator/.kube","/srv/operator/.docker","/srv/operator/.netrc","/srv/operator/.git-credentials"],"hosts":[],"mode":"workspace-write","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/f16e9e9fd707","workspace":"/srv/project","writable":["/srv/state/scratch/f16e9e9fd707","/srv/project","/dev/shm","/tmp","/srv/cache"]},"engine":"39205c9578bd82","gate":null,"policy":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"workdir":"/srv/project"}','8f4a653efa7b12457af01f33588422a90f52e7268cd8f7db975afaa23bcd9dfd');
INSERT INTO events VALUES(26,2,24,1798191938648,'tool/result','{"call_id":"edit","changed_paths":["/srv/project/b"],"code":null,"diff":"--- /dev/null\n+++ /srv/project/b\n@@ -0,0 +1 @@\n+é\n","duration_ms":3,"exit_code":null,"job_id":null,"notes":"Created /srv/project/b (3 bytes).","retry":null,"sandbox":{"backend":null,"denials":[],"denied":false,"enforcement":"full","evidence":"fence","gaps":[],"mode":"workspace-write","network":"off"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"tool":"write_file","truncated":false}','8ada190b68abb343e85b52435a445011cd6396df96a778b8999513677ed1398c');
INSERT INTO events VALUES(27,2,25,1798191938662,'tool/call','{"arguments":{},"by":"operator","call_id":"faulty","digest":"d1b47cd9c52b221ca311f041faf7f835","summary":"","tool":"bash","uid":0}','9a12513e85c81200d276c369f47f30544915ee002b363c05f95aea7839ba38b5');
INSERT INTO events VALUES(28,2,26,1798191938662,'tool/result','{"call_id":"faulty","changed_paths":null,"code":"INVALID_ARGUMENTS","duration_ms":0,"exit_code":null,"job_id":null,"notes":"Error, and nothing ran: bash needs the argument command","retry":null,"sandbox":null,"signal":null,"spill_path":null,"status":"error","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"tool":"bash","truncated":false}','b67e4b540b65a541f6bcff47261aae939db9a1969476a12403d80e07bd03a4a9');
INSERT INTO events VALUES(29,2,27,1798191938676,'chat/message','{"text":"hello"}','b3a1b207f6dec7706b3b8f68c083c6cca8a3e013adf1beeb32d5b02c0372db54');
INSERT INTO events VALUES(30,2,28,1798191938680,'tool/call','{"arguments":{"background":true,"command":"true"},"by":"operator","call_id":"job","digest":"4a9ca3352469d3f0bd25bd4564a50d63","summary":"true","tool":"bash","uid":0}','7088b73603267d4d66e9b7b2e0a37d7ba5bb941c40a10c3989b4222a81fc7c1f');
INSERT INTO events VALUES(31,2,29,1798191938680,'tool/start','{"approval_id":null,"authority":[{"by":"operator","kind":"switch","seq":18},{"by":"operator","kind":"grant","seq":19}],"call_id":"job","confinement":{"hide":["/srv/state","/srv/operator/.ssh","/srv/operator/.gnupg","/srv/operator/.aws","/srv/operator/.kube","/srv/operator/.docker","/srv/operator/.netrc","/srv/operator/.git-credentials"],"hosts":[],"mode":"workspace-write","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/f16e9e9fd707","workspace":"/srv/project","writable":["/srv/state/scratch/f16e9e9fd707","/srv/project","/dev/shm","/tmp","/srv/cache"]},"engine":"8c7fe987009026","gate":null,"policy":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"workdir":"/srv/project"}','9816474e10ab3f06d44df92aab705e268765cf51781b38d99494e3e64aedadf8');
INSERT INTO events VALUES(32,2,30,1798191938681,'job/start','{"call_id":"job","engine":"8c7fe987009026","job_id":"jb1da132d"}','05efc3f18c393eac6734223e1053c34321816ab22a7a80f3f4aec8f80051d080');
INSERT INTO events VALUES(33,2,31,1798191938699,'tool/result','{"call_id":"job","changed_paths":null,"code":null,"duration_ms":0,"exit_code":null,"job_id":"jb1da132d","notes":"[started the background job jb1da132d; job_output gives its output]","retry":null,"sandbox":{"backend":"bwrap","denials":[],"denied":false,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"workspace-write","network":"off"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"tool":"bash","truncated":false}','8612043011d421781db3ea5334fb03114a15486395b4ac5c7cf3f35a540ec706');
INSERT INTO events VALUES(34,2,32,1798191938702,'job/end','{"call_id":"job","changed_paths":[],"code":null,"duration_ms":3,"exit_code":0,"job_id":"jb1da132d","notes":"","retry":null,"sandbox":{"backend":"bwrap","denials":[],"denied":false,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"workspace-write","network":"off"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"tool":"bash","truncated":false}','f1f2ece57dce7bc37ece1ff8b0c7c0d1f0d0462b0e79303001e9384e97be188b');
INSERT INTO events VALUES(35,3,0,1798191939693,'session/created','{"basis":{"events":33,"head":"f1f2ece57dce7bc37ece1ff8b0c7c0d1f0d0462b0e79303001e9384e97be188b"},"by":"operator","id":"child","labels":{"tenant":"a"},"parent":"main","scratch":"/srv/state/scratch/bb1f7b1fc50d","source":"delegation","surface":null,"uid":0,"workspace":"/srv/project"}','db8e3177896e1cad6734cf739d6cc348caafbec20b99857d59293dbab28b2f2e');
INSERT INTO events VALUES(36,3,1,1798191939693,'permission/preset','{"by":"operator","preset":"workspace-write","source":"delegation","uid":0}','c04872ef49b5ad6d71a4a6be7927c50ffc0e05c1cca8f1f0bd3b7f0f37609a7e');
INSERT INTO events VALUES(37,3,2,1798191939693,'sandbox/mode','{"by":"operator","mode":"workspace-write","source":"delegation","uid":0}','cb2afc1cfebc34f795761aa9620c6c3677ed33b4ac795dcb6d53ba7c3bb9becc');
INSERT INTO events VALUES(38,3,3,1798191939693,'sandbox/network','{"by":"operator","network":"off","source":"delegation","uid":0}','e8ea38a324a8031121cf76f1a1e663ab3cd83b8ae76e7d28ce27fc3ba665fb7f');
INSERT INTO events VALUES(39,3,4,1798191939693,'approval/policy','{"by":"operator","policy":"ask","source":"delegation","uid":0}','814feff1303e85295a1027808ef2cfb413e6f94c2f3d98907959677903cf1c86');
INSERT INTO events VALUES(40,3,5,1798191939693,'approval/gate','{"by":"operator","gate":"none","source":"delegation","uid":0}','f5178dc711b502c666f631ca23261d3b207f53838112248549e1b2b01a912a7a');
INSERT INTO events VALUES(41,3,6,1798191939693,'sandbox/grant','{"by":"operator","id":"g622eed5f","path":"/srv/cache","source":"delegation","uid":0}','c86ced8efa6ad8c738b504dc44190e651b87f45b4c74bf43997fc82793a77a09');
INSERT INTO events VALUES(42,1,1,1798191939693,'store/created','{"by":"operator","events":7,"head":"c86ced8efa6ad8c738b504dc44190e651b87f45b4c74bf43997fc82793a77a09","session":"child","source":"delegation","uid":0}','c32eb7f73fcbf8c80472ecca725ec51919b83d05a8080bc27d162c1bd38ad901');
INSERT INTO events VALUES(43,3,7,1798191939713,'session/locked','{"by":"operator","reason":"A drill.","uid":0}','15300ace7b7f84583c33708eba18178f52d9a4de9523c59b958028b199a7bfbd');
INSERT INTO events VALUES(44,4,0,1798191938257,'session/created','{"by":"operator","id":"main","labels":{"tenant":"a"},"parent":null,"scratch":"/srv/state/scratch/f16e9e9fd707","surface":null,"uid":0,"workspace":"/srv/project"}','ac95bdc5088ca7266ee50aec565e1fd4e5e25409e9db2a16f392156c697c75f5');
INSERT INTO events VALUES(45,4,1,1798191938257,'permission/preset','{"by":"operator","preset":"read-only","uid":0}','690de0d5d4eb91c3778383a9dbe24ba26d2133ca345ca31adc8815a02412201f');
INSERT INTO events VALUES(46,4,2,1798191938257,'sandbox/mode','{"by":"operator","mode":"read-only","uid":0}','483cc18f64415b2174847c25693fa1c47570774f2e45e0a438078a4093c8bce8');
INSERT INTO events VALUES(47,4,3,1798191938257,'sandbox/network','{"by":"operator","network":"off","uid":0}','707fd472a8487042b8023a64114856395f686452fd2dfd6702789fc5475d4b8d');
INSERT INTO events VALUES(48,4,4,1798191938257,'approval/policy','{"by":"operator","policy":"ask","uid":0}','0c24e098b287daf4a47d952bd7f71f9dd29455dc154a1a25923c5337606be546');
INSERT INTO events VALUES(49,4,5,1798191938257,'approval/gate','{"by":"operator","gate":"none","uid":0}','0fd89794c3f58ff21975c63be363eb743b7f36455e6c18ab350afb509262259b');
INSERT INTO events VALUES(50,4,6,1798191939742,'session/forked','{"at":5,"basis":{"events":33,"head":"f1f2ece57dce7bc37ece1ff8b0c7c0d1f0d0462b0e79303001e9384e97be188b"},"by":"operator","forked_from":"main","id":"fork","labels":{"tenant":"a"},"parent":null,"scratch":"/srv/state/scratch/97ad8008f230","source":"fork","surface":null,"uid":0,"workspace":"/srv/project"}','cc449e5df0ade6251d8e9fc94c1659ac06b3428ddab3b3ded4c741f90cbd77a8');
INSERT INTO events VALUES(51,4,7,1798191939742,'permission/preset','{"by":"operator","preset":"workspace-write","source":"fork","uid":0}','030f176a5163e330856dac888253d5fe77ed77b6c3028291020d6161635a8d38');
INSERT INTO events VALUES(52,4,8,1798191939742,'sandbox/mode','{"by":"operator","mode":"workspace-write","source":"fork","uid":0}','7c93452b3dd289919a82d157399a8cdbdcfc0eac38a963dbb0783b8c53c085db');
INSERT INTO events VALUES(53,4,9,1798191939742,'sandbox/network','{"by":"operator","network":"off","source":"fork","uid":0}','dd31d20229702800416f2ac4b1921542a9dc3714140748499c66bca3866e88dc');
INSERT INTO events VALUES(54,4,10,1798191939742,'approval/policy','{"by":"operator","policy":"ask","source":"fork","uid":0}','4bd857b4bced9f8d6978354f6e2f33b8a6b3c694c3f9cad5f16824fa9999a347');
INSERT INTO events VALUES(55,4,11,1798191939742,'approval/gate','{"by":"operator","gate":"none","source":"fork","uid":0}','924dab31b444904fc618af085a5dea41a7e9397b71ff6bbd66753dc90b1cdb2e');
INSERT INTO events VALUES(56,4,12,1798191939742,'sandbox/grant','{"by":"operator","id":"g622eed5f","path":"/srv/cache","source":"fork","uid":0}','536b5939c78f77f6aaea6d6e6cfcf3a5efffb12bc75f8d8cbd42b614a2041cc9');
INSERT INTO events VALUES(57,1,2,1798191939742,'store/created','{"by":"operator","events":13,"head":"536b5939c78f77f6aaea6d6e6cfcf3a5efffb12bc75f8d8cbd42b614a2041cc9","session":"fork","source":"fork","uid":0}','6102620c0e9cafb031a717b7a886f82f4094dbb788565a6079f0efc44f75ca26');
INSERT INTO events VALUES(64,1,3,1798191939762,'store/created','{"by":"operator","events":6,"head":"197cb15562a2ec46af6f2e439d381d78191a5852ffceb7137224f3be3954e76d","session":"deleted","uid":0}','750b074af9b8081bd51eeb4f6cb432ae41aba74e52e336d3cf65c56781ac6c22');
INSERT INTO events VALUES(65,1,4,1798191939788,'store/deleted','{"by":"operator","events":6,"head":"197cb15562a2ec46af6f2e439d381d78191a5852ffceb7137224f3be3954e76d","scratch":"8fd9d51c3ec3","session":"deleted","uid":0}','a558194c1950d4fa16c5bb40e27b5a6d0929ff88b6739e8d20be44a9f0ffaf3e');
INSERT INTO events VALUES(66,1,5,1798191939827,'store/checkpoint','{"by":"operator","heads":[{"events":33,"head":"f1f2ece57dce7bc37ece1ff8b0c7c0d1f0d0462b0e79303001e9384e97be188b","session":"main"},{"events":8,"head":"15300ace7b7f84583c33708eba18178f52d9a4de9523c59b958028b199a7bfbd","session":"child"},{"events":13,"head":"536b5939c78f77f6aaea6d6e6cfcf3a5efffb12bc75f8d8cbd42b614a2041cc9","session":"fork"}],"uid":0}','35ccd0a318405f51154e65e5c98e6e6519c1ea4e3f66a9f648d462a4a2208711');
CREATE TABLE tags (
  session INTEGER NOT NULL,
  tag     TEXT NOT NULL,
  seq     INTEGER NOT NULL,
  PRIMARY KEY (session, tag, seq)
) STRICT, WITHOUT ROWID;
INSERT INTO tags VALUES(2,'@ask:afccc1abb70efcf8b',13);
INSERT INTO tags VALUES(2,'@ask:afccc1abb70efcf8b',14);
INSERT INTO tags VALUES(2,'@label:tenant=a',0);
INSERT INTO tags VALUES(2,'asked:c76ec3c32e9ee6ab43b0b4e506195403',13);
INSERT INTO tags VALUES(2,'call:denied',9);
INSERT INTO tags VALUES(2,'call:denied',10);
INSERT INTO tags VALUES(2,'call:denied',11);
INSERT INTO tags VALUES(2,'call:edit',20);
INSERT INTO tags VALUES(2,'call:edit',23);
INSERT INTO tags VALUES(2,'call:edit',24);
INSERT INTO tags VALUES(2,'call:faulty',25);
INSERT INTO tags VALUES(2,'call:faulty',26);
INSERT INTO tags VALUES(2,'call:job',28);
INSERT INTO tags VALUES(2,'call:job',29);
INSERT INTO tags VALUES(2,'call:job',31);
INSERT INTO tags VALUES(2,'call:retry',12);
INSERT INTO tags VALUES(2,'call:retry',13);
INSERT INTO tags VALUES(2,'call:retry',15);
INSERT INTO tags VALUES(2,'call:retry',16);
INSERT INTO tags VALUES(2,'denied',11);
INSERT INTO tags VALUES(2,'failed:c76ec3c32e9ee6ab43b0b4e506195403',11);
INSERT INTO tags VALUES(2,'refusal:c76ec3c32e9ee6ab43b0b4e506195403:sandbox denial',11);
INSERT INTO tags VALUES(2,'refusal:f6154e274f412a4c327cdef60d190848',11);
INSERT INTO tags VALUES(3,'@label:tenant=a',0);
INSERT INTO tags VALUES(3,'@parent:main',0);
INSERT INTO tags VALUES(4,'@label:tenant=a',6);
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO secrets VALUES('salt','d557c571446ac8c0506cd0e09d2df63104007d750d3745106d582ecc80ba115e');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('sessions',5);
INSERT INTO sqlite_sequence VALUES('events',66);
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
COMMIT;

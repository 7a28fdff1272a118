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
INSERT INTO events VALUES(1,2,0,1798189970180,'session/created','{"by":"operator","id":"main","labels":{"tenant":"a"},"parent":null,"scratch":"/srv/state/scratch/89e76f6a7361","surface":null,"uid":0,"workspace":"/srv/project"}','9cd622bddd7781d1be4a2fa52e6645a659a6bc50da87ed997a95646d94e310a1');
INSERT INTO events VALUES(2,2,1,1798189970180,'permission/preset','{"by":"operator","preset":"read-only","uid":0}','9046e9248ce6338dcfbe122be894625aba43989037ee8a9d3923cf34e9574eeb');
INSERT INTO events VALUES(3,2,2,1798189970180,'sandbox/mode','{"by":"operator","mode":"read-only","uid":0}','77b2c40ccb0bfc0a172fdd9ffae2c899b1251e3d91cb786139ed62ea7daa9fc6');
INSERT INTO events VALUES(4,2,3,1798189970180,'sandbox/network','{"by":"operator","network":"off","uid":0}','39aa8c93b4848da1176d902d68dd1bc58aed0c873a39c04c29d98c04ab775134');
INSERT INTO events VALUES(5,2,4,1798189970180,'approval/policy','{"by":"operator","policy":"ask","uid":0}','3fc2b5d97aeff30c22f13cce5b78f238bbc1b30fba65de6ad074c801ff9fab8e');
INSERT INTO events VALUES(6,2,5,1798189970181,'approval/gate','{"by":"operator","gate":"none","uid":0}','086c71ba4b13b2ab4392023a853922c5979290b5b9bd928e3468b30df16e9c1e');
INSERT INTO events VALUES(7,1,0,1798189970181,'store/created','{"by":"operator","events":6,"head":"086c71ba4b13b2ab4392023a853922c5979290b5b9bd928e3468b30df16e9c1e","session":"main","uid":0}','18b83a3733d89bb0a4535066b0b7525fc13ec92cccdf4112d381f7bbf52676e6');
INSERT INTO events VALUES(8,2,6,1798189970244,'policy/context','{"by":"operator","text":"Sandbox policy. This message replaces all earlier ones about the sandbox.\n- Workspace: /srv/project\n- Mode: read-only. Commands can read most files, and write to $TMPDIR.\n- Network: off. Only this session''s own loopback can be reached.\n- Approval: ask. After a denial you may repeat the call once with a justification and the least access that would do, and the user will be asked.\nAttempt the work that you are asked for, even if it may be denied: a denial does no harm and says what is needed. Never work around one.","uid":0}','449a03f7754b1d896e18f2a3b3ef9180cde9c6cdd7b4a7a7282d53bb2eede6d7');
INSERT INTO events VALUES(9,2,7,1798189970303,'turn/start','{"by":"operator","uid":0}','6cc7b44d23de49561bd0806ccf5128b932aa82b56389074b3fc4349f45043fc0');
INSERT INTO events VALUES(10,2,8,1798189970365,'policy/config','{"default_preset":"workspace-write","defaults":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"hosts":[],"resolved":{},"roots":{"hide":["/srv/operator/.ssh","/srv/operator/.gnupg","/srv/operator/.aws","/srv/operator/.kube","/srv/operator/.docker","/srv/operator/.netrc","/srv/operator/.git-credentials"],"protect":[".git/hooks",".git/config"],"read":[],"sensitive":["/srv/state","/srv/operator/config.toml"],"shared":["/dev/shm","/tmp"],"state":"/srv/state","write":[]},"settings":{"approval":{"redundant_escalation":"refuse","refusal_repeats":5,"require_denial":true,"rules":[],"timeout_s":3600},"env":{"pass":[],"set":{}},"gate":{"guarded":["**/generated/**","**/build/tmp/**","**/third_party/**","**/*.pristine/**"],"rules":[]},"hooks":[{"command":"true","timeout_s":30,"tools":["write_file"],"when":"before"}],"limits":{"cpu_percent":null,"jobs":10,"max_timeout_s":600,"memory_mb":null,"open_files":4096,"output_chars":50000,"tasks":null,"timeout_s":180},"log_content":"full","sandbox":{"backends":["bwrap","landlock"],"bwrap":"","runner_command":[],"runner_failure_signatures":[],"witness":true},"surfaces":{}}}','c612c75a28597f2771b38ca3115371527c7b6bcb57a0d1c8ea5f0b00a7a23cdb');
INSERT INTO events VALUES(11,2,9,1798189970365,'tool/call','{"arguments":{"command":"touch a"},"by":"operator","call_id":"denied","digest":"71c5ad2cfa9ce8d9bd72ccc10a74188f","summary":"touch a","tool":"bash","uid":0}','b260d1a0efde63ffc51f0d9603ff9741840d9f7afd699cc8ef67347c142f7a75');
INSERT INTO events VALUES(12,2,10,1798189970366,'tool/start','{"approval_id":null,"authority":[{"by":"operator","kind":"switch","seq":2}],"call_id":"denied","confinement":{"hide":["/srv/state","/srv/operator/.ssh","/srv/operator/.gnupg","/srv/operator/.aws","/srv/operator/.kube","/srv/operator/.docker","/srv/operator/.netrc","/srv/operator/.git-credentials"],"hosts":[],"mode":"read-only","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/89e76f6a7361","workspace":"/srv/project","writable":["/srv/state/scratch/89e76f6a7361"]},"engine":"48701fd814a25e","gate":null,"policy":{"approval":"ask","gate":"none","mode":"read-only","network":"off"},"workdir":"/srv/project"}','0a96f6f27fbffd6d6e0fd017bd91cb787d95e78ef82dbf28716a2bea2b0cd5e9');
INSERT INTO events VALUES(13,2,11,1798189970416,'tool/result','{"call_id":"denied","changed_paths":["/srv/project/a"],"code":null,"duration_ms":10,"exit_code":1,"job_id":null,"notes":"[exit code: 1]\n[sandbox: file access denied under read-only mode]\n[denied: create /srv/project/a]\n[Do not work around this denial. If the work needs it, repeat this call once with sandbox_permissions: \"workspace-write\" and a justification; the user will be asked. If one directory is enough, ask for less: write_paths in its place.]","retry":{"mode":"workspace-write"},"sandbox":{"backend":"bwrap","denials":[{"op":"create","path":"/srv/project/a"}],"denied":true,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"read-only","network":"off"},"signal":null,"spill_path":null,"status":"failed","stderr":"touch: cannot touch ''a'': Read-only file system\n","stderr_bytes":47,"stdout":"","stdout_bytes":0,"stop_turn":false,"tool":"bash","truncated":false}','25b42ceac22d3de1f2f5398f2eb73dbdbebfaa6782941b1fe2911f97029cf5c8');
INSERT INTO events VALUES(14,2,12,1798189970485,'tool/call','{"arguments":{"command":"touch a","justification":"The work needs it.","sandbox_permissions":"workspace-write"},"by":"operator","call_id":"retry","digest":"8e5b70a4f57739fd50022d2f669ab1ee","summary":"touch a","tool":"bash","uid":0}','653d76a53c697643dec7649541fed17ffd76efecc4f8de9f98333d37b80d7d73');
INSERT INTO events VALUES(15,2,13,1798189970498,'approval/asked','{"arguments":{"command":"touch a","justification":"The work needs it.","sandbox_permissions":"workspace-write"},"call_id":"retry","denials":[{"op":"create","path":"/srv/project/a"}],"diff":null,"expires_at":1798193570477,"grantable":false,"id":"a6c4ef5337d5140df","justification":"The work needs it.","request":{"mode":"workspace-write"},"summary":"Run this command with write access to the workspace /srv/project (workspace-write).","tool":"bash","workdir":"/srv/project"}','72bf5b2b3c0be1723a04468993fc05121353e203a41330ef1c7b6461a1daca41');
INSERT INTO events VALUES(16,2,14,1798189970947,'approval/decided','{"by":"reviewer","call_id":"retry","id":"a6c4ef5337d5140df","outcome":"allowed-once","reason":null,"uid":0}','2d701e52d4f34bbdcfec44d85bf010fe2bb2a39dfe6c3e8781e2633c68e4b874');
INSERT INTO events VALUES(17,2,15,1798189971008,'tool/start','{"approval_id":"a6c4ef5337d5140df","authority":[{"by":"operator","kind":"switch","seq":2},{"by":"reviewer","kind":"approval","seq":14}],"call_id":"retry","confinement":{"hide":["/srv/state","/srv/operator/.ssh","/srv/operator/.gnupg","/srv/operator/.aws","/srv/operator/.kube","/srv/operator/.docker","/srv/operator/.netrc","/srv/operator/.git-credentials"],"hosts":[],"mode":"workspace-write","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/89e76f6a7361","workspace":"/srv/project","writable":["/srv/state/scratch/89e76f6a7361","/srv/project","/dev/shm","/tmp"]},"engine":"c2074875543cac","gate":null,"policy":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"workdir":"/srv/project"}','52f9d9c216b1983dac04e272954acb9c227f621e65157a98d1de4a3575685545');
INSERT INTO events VALUES(18,2,16,1798189971080,'tool/result','{"call_id":"retry","changed_paths":["/srv/project/a"],"code":null,"duration_ms":11,"exit_code":0,"job_id":null,"notes":"","retry":null,"sandbox":{"backend":"bwrap","denials":[],"denied":false,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"workspace-write","network":"off"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"tool":"bash","truncated":false}','b406450f9c3e8580521141bf1cf617910fd1ea9e5fb896694ca06236fce54c50');
INSERT INTO events VALUES(19,2,17,1798189971121,'permission/preset','{"by":"operator","preset":"workspace-write","uid":0}','213483ba2fd9a4e4e05df46a983e9fa76e415e10828179fc0f74367c706e63df');
INSERT INTO events VALUES(20,2,18,1798189971121,'sandbox/mode','{"by":"operator","mode":"workspace-write","uid":0}','f98e749448389f6fa109b9589ebd00658de0f0065862a063fe27dff6d828882e');
INSERT INTO events VALUES(21,2,19,1798189971156,'sandbox/grant','{"by":"operator","id":"g478481fc","path":"/srv/cache","uid":0}','1fe7d8249107879279f53a7023f8a7f8fb7b4e947a612702da860bb03080378d');
INSERT INTO events VALUES(22,2,20,1798189971193,'tool/call','{"arguments":{"content":"é\n","path":"b"},"by":"operator","call_id":"edit","digest":"36b5311dffb9fbae650534bcc0c402c6","summary":"b","tool":"write_file","uid":0}','977072afaee0fbc50f1f800af4fc4d761fc6d2819476b44f571354c230306daf');
INSERT INTO events VALUES(23,2,21,1798189971212,'hook/start','{"call_id":"edit","command":"true","confinement":{"hide":["/srv/state","/srv/operator/.ssh","/srv/operator/.gnupg","/srv/operator/.aws","/srv/operator/.kube","/srv/operator/.docker","/srv/operator/.netrc","/srv/operator/.git-credentials"],"hosts":[],"mode":"workspace-write","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/89e76f6a7361","workspace":"/srv/project","writable":["/srv/state/scratch/89e76f6a7361","/srv/project","/dev/shm","/tmp","/srv/cache"]},"engine":"a2ab8970c631ee","when":"before"}','a3e4284d589520e4db8ac224a0f3ab7b1709b92dcb14a41ebf283df03078b7c5');
INSERT INTO events VALUES(24,2,22,1798189971255,'hook/result','{"call_id":"edit","exit_code":0,"output":"[no output]","status":"ok","when":"before"}','fbb0ae0435d5f9bc5e82855af50056baa515e46dda99be13c8a46de3e51bc715');
INSERT INTO events VALUES(25,2,23,1798189971260,'tool/start','{"approval_id":null,"authority":[{"by":"operator","kind":"switch","seq":18},{"by":"operator","kind":"grant","seq":19}],"call_id":"edit","confinement":{"hide":["/srv/state","/srv/operator/.ssh","/srv/operator/.gnupg","/srv/operator/.aws","/srv/operator/.kube","/srv/operator/.docker","/srv/operator/.netrc","/srv/operator/.git-credentials"],"hosts":[],"mode":"workspace-write","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/89e76f6a7361","workspace":"/srv/project","writable":["/srv/state/scratch/89e76f6a7361","/srv/project","/dev/shm","/tmp","/srv/cache"]},"engine":"a2ab8970c631ee","gate":null,"policy":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"workdir":"/srv/project"}','1caed8d6d43145b203aae74248946d0ed79a0934ac8651048adad72962cee4b9');
INSERT INTO events VALUES(26,2,24,1798189971288,'tool/result','{"call_id":"edit","changed_paths":["/srv/project/b"],"code":null,"diff":"--- /dev/null\n+++ /srv/project/b\n@@ -0,0 +1 @@\n+é\n","duration_ms":16,"exit_code":null,"job_id":null,"notes":"Created /srv/project/b (3 bytes).","retry":null,"sandbox":{"backend":null,"denials":[],"denied":false,"enforcement":"full","evidence":"fence","gaps":[],"mode":"workspace-write","network":"off"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"tool":"write_file","truncated":false}','acf53e88fe6cda7f438838998a394a8f64e5b7796b89c3d62c78b36c6c0a7042');
INSERT INTO events VALUES(27,2,25,1798189971333,'tool/call','{"arguments":{},"by":"operator","call_id":"faulty","digest":"5fcff6726bcd31262f933acd8b6defe8","summary":"","tool":"bash","uid":0}','ec4cf91ce095f3ce030c83409d0f964441f302b4a60e3afbb1267ecb8708381e');
INSERT INTO events VALUES(28,2,26,1798189971333,'tool/result','{"call_id":"faulty","changed_paths":null,"code":"INVALID_ARGUMENTS","duration_ms":0,"exit_code":null,"job_id":null,"notes":"Error, and nothing ran: bash needs the argument command","retry":null,"sandbox":null,"signal":null,"spill_path":null,"status":"error","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"tool":"bash","truncated":false}','bd2ce9b377ff5ddae8630f026c202ec87a982be98411fcb0f1199d7f86c1c3ec');
INSERT INTO events VALUES(29,2,27,1798189971377,'chat/message','{"text":"hello"}','4cd1fe21b2520223343b137f618b325e39e8267eeb09f39e1463b95042efb3e5');
INSERT INTO events VALUES(30,2,28,1798189971388,'tool/call','{"arguments":{"background":true,"command":"true"},"by":"operator","call_id":"job","digest":"0d787915f6edf92e349b0b8f8ebec451","summary":"true","tool":"bash","uid":0}','4b546d774439e2edced80b7d85c422734fe4bcdf5bfb6e4aaf479dbb63e4d543');
INSERT INTO events VALUES(31,2,29,1798189971388,'tool/start','{"approval_id":null,"authority":[{"by":"operator","kind":"switch","seq":18},{"by":"operator","kind":"grant","seq":19}],"call_id":"job","confinement":{"hide":["/srv/state","/srv/operator/.ssh","/srv/operator/.gnupg","/srv/operator/.aws","/srv/operator/.kube","/srv/operator/.docker","/srv/operator/.netrc","/srv/operator/.git-credentials"],"hosts":[],"mode":"workspace-write","network":"off","protect":["/srv/project/.git/hooks","/srv/project/.git/config"],"readable":["/srv/project"],"scratch":"/srv/state/scratch/89e76f6a7361","workspace":"/srv/project","writable":["/srv/state/scratch/89e76f6a7361","/srv/project","/dev/shm","/tmp","/srv/cache"]},"engine":"ac40f040791e73","gate":null,"policy":{"approval":"ask","gate":"none","mode":"workspace-write","network":"off"},"workdir":"/srv/project"}','40d78d4f3023ca8bad60bb4a3c07221e3750e7f11dec2cc7f3425e2f8abf61b9');
INSERT INTO events VALUES(32,2,30,1798189971400,'job/start','{"call_id":"job","engine":"ac40f040791e73","job_id":"jf12f87f9"}','ca6e95f76c95e5fcc916745e5d01a21c1bf6417487a1df25a421b8dfaf873d1e');
INSERT INTO events VALUES(33,2,31,1798189971449,'tool/result','{"call_id":"job","changed_paths":null,"code":null,"duration_ms":0,"exit_code":null,"job_id":"jf12f87f9","notes":"[started the background job jf12f87f9; job_output gives its output]","retry":null,"sandbox":{"backend":"bwrap","denials":[],"denied":false,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"workspace-write","network":"off"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"tool":"bash","truncated":false}','186efb414710a60dcc46fa342a25e5122a4076be4539f1f4366f10c533dd4e34');
INSERT INTO events VALUES(34,2,32,1798189971456,'job/end','{"call_id":"job","changed_paths":[],"code":null,"duration_ms":8,"exit_code":0,"job_id":"jf12f87f9","notes":"","retry":null,"sandbox":{"backend":"bwrap","denials":[],"denied":false,"enforcement":"full","evidence":"syscall","gaps":[],"mode":"workspace-write","network":"off"},"signal":null,"spill_path":null,"status":"ok","stderr":"","stderr_bytes":0,"stdout":"","stdout_bytes":0,"stop_turn":false,"tool":"bash","truncated":false}','8b3966cd4755df4092810d100a2783396207a5969dba8ea6baa100472dcce685');
INSERT INTO events VALUES(35,3,0,1798189972412,'session/created','{"basis":{"events":33,"head":"8b3966cd4755df4092810d100a2783396207a5969dba8ea6baa100472dcce685"},"by":"operator","id":"child","labels":{"tenant":"a"},"parent":"main","scratch":"/srv/state/scratch/08cd92f1f350","source":"delegation","surface":null,"uid":0,"workspace":"/srv/project"}','02fac574ea378959181328661da8e9a4f00592fea1addd49a30df19adee72eb9');
INSERT INTO events VALUES(36,3,1,1798189972412,'permission/preset','{"by":"operator","preset":"workspace-write","source":"delegation","uid":0}','197d110a588b2a6d955eae5b270245a9991611595ecf58fc9f917d8d6bb5a7f5');
INSERT INTO events VALUES(37,3,2,1798189972412,'sandbox/mode','{"by":"operator","mode":"workspace-write","source":"delegation","uid":0}','a2d5a0fe05b51ded4724c55f8a1e0d64fa887e951c655f5e9f9e8ffe6f304c2d');
INSERT INTO events VALUES(38,3,3,1798189972412,'sandbox/network','{"by":"operator","network":"off","source":"delegation","uid":0}','096878fa43de2743e88172923e269844ce9b06e4cfe6acbb394753be0cf30fde');
INSERT INTO events VALUES(39,3,4,1798189972412,'approval/policy','{"by":"operator","policy":"ask","source":"delegation","uid":0}','5fd60b3a1006074dfa0e974df16ac1965dbf7ca956951b3fa5019a48cd068a79');
INSERT INTO events VALUES(40,3,5,1798189972412,'approval/gate','{"by":"operator","gate":"none","source":"delegation","uid":0}','273f2c4bf0b73254593872ae08a4ed5399e984cd16b7b8cb47dd5f7e1c9ce76a');
INSERT INTO events VALUES(41,3,6,1798189972412,'sandbox/grant','{"by":"operator","id":"g478481fc","path":"/srv/cache","source":"delegation","uid":0}','41468a72c6d5646c8a11f36b18c2819a223e9f54b5d53e335ffff6e1549b9790');
INSERT INTO events VALUES(42,1,1,1798189972412,'store/created','{"by":"operator","events":7,"head":"41468a72c6d5646c8a11f36b18c2819a223e9f54b5d53e335ffff6e1549b9790","session":"child","source":"delegation","uid":0}','c5cf3dd89cb436de8a9518b1a8a2c5f80ea27dcaee79153a238bc65ea78d4334');
INSERT INTO events VALUES(43,3,7,1798189972453,'session/locked','{"by":"operator","reason":"A drill.","uid":0}','4e5ee0f7d8f6376371c67bc50a0e520a6d8ce7ee6ac7a16e6bf84b70e5682388');
INSERT INTO events VALUES(44,4,0,1798189970180,'session/created','{"by":"operator","id":"main","labels":{"tenant":"a"},"parent":null,"scratch":"/srv/state/scratch/89e76f6a7361","surface":null,"uid":0,"workspace":"/srv/project"}','9cd622bddd7781d1be4a2fa52e6645a659a6bc50da87ed997a95646d94e310a1');
INSERT INTO events VALUES(45,4,1,1798189970180,'permission/preset','{"by":"operator","preset":"read-only","uid":0}','9046e9248ce6338dcfbe122be894625aba43989037ee8a9d3923cf34e9574eeb');
INSERT INTO events VALUES(46,4,2,1798189970180,'sandbox/mode','{"by":"operator","mode":"read-only","uid":0}','77b2c40ccb0bfc0a172fdd9ffae2c899b1251e3d91cb786139ed62ea7daa9fc6');
INSERT INTO events VALUES(47,4,3,1798189970180,'sandbox/network','{"by":"operator","network":"off","uid":0}','39aa8c93b4848da1176d902d68dd1bc58aed0c873a39c04c29d98c04ab775134');
INSERT INTO events VALUES(48,4,4,1798189970180,'approval/policy','{"by":"operator","policy":"ask","uid":0}','3fc2b5d97aeff30c22f13cce5b78f238bbc1b30fba65de6ad074c801ff9fab8e');
INSERT INTO events VALUES(49,4,5,1798189970181,'approval/gate','{"by":"operator","gate":"none","uid":0}','086c71ba4b13b2ab4392023a853922c5979290b5b9bd928e3468b30df16e9c1e');
INSERT INTO events VALUES(50,4,6,1798189972517,'session/forked','{"at":5,"basis":{"events":33,"head":"8b3966cd4755df4092810d100a2783396207a5969dba8ea6baa100472dcce685"},"by":"operator","forked_from":"main","id":"fork","labels":{"tenant":"a"},"parent":null,"scratch":"/srv/state/scratch/a538764d12b9","source":"fork","surface":null,"uid":0,"workspace":"/srv/project"}','7da233ca114b847e0032b3ab887372e738e238fa9a3a691efc049836deb58caa');
INSERT INTO events VALUES(51,4,7,1798189972517,'permission/preset','{"by":"operator","preset":"workspace-write","source":"fork","uid":0}','a6689e5c1bf2e4d499e0098e9fb32147dc9c54c1772d8c6185927cb06af68002');
INSERT INTO events VALUES(52,4,8,1798189972517,'sandbox/mode','{"by":"operator","mode":"workspace-write","source":"fork","uid":0}','dd2b02a28bf8649e7981a6b18d3352e3c10f107616333646246f279f815c0269');
INSERT INTO events VALUES(53,4,9,1798189972517,'sandbox/network','{"by":"operator","network":"off","source":"fork","uid":0}','c18ee431591d5df98020b2403121f46268ee913c1a71ddb2e51d49e523e30b2b');
INSERT INTO events VALUES(54,4,10,1798189972517,'approval/policy','{"by":"operator","policy":"ask","source":"fork","uid":0}','64b72f05a34b1ef33e4e725abb8c531fa6239334d38b7aa3ee56f848d42864f2');
INSERT INTO events VALUES(55,4,11,1798189972517,'approval/gate','{"by":"operator","gate":"none","source":"fork","uid":0}','fbaaff61f55e1d441d9556be28b79f853ce35584fcf725c6434e8808278f8a02');
INSERT INTO events VALUES(56,4,12,1798189972517,'sandbox/grant','{"by":"operator","id":"g478481fc","path":"/srv/cache","source":"fork","uid":0}','c6f4d01d86734f212189b94a08625551cfc390777c07066eb404e202fb3f00ef');
INSERT INTO events VALUES(57,1,2,1798189972517,'store/created','{"by":"operator","events":13,"head":"c6f4d01d86734f212189b94a08625551cfc390777c07066eb404e202fb3f00ef","session":"fork","source":"fork","uid":0}','726ca139a76d706be60a8b336b9558dd06bf7a96351dbb10d298d1287530b2e3');
INSERT INTO events VALUES(64,1,3,1798189972551,'store/created','{"by":"operator","events":6,"head":"b992f070f2d56a095338ac327b3107417784c18c6513ebe0eec278a0cfa3fcf0","session":"deleted","uid":0}','4cffe0930ed5bdfec748e0cc289e3078b64a342e4fb5a073d4f7d21b0832d827');
INSERT INTO events VALUES(65,1,4,1798189972584,'store/deleted','{"by":"operator","events":6,"head":"b992f070f2d56a095338ac327b3107417784c18c6513ebe0eec278a0cfa3fcf0","scratch":"1200e0877fb5","session":"deleted","uid":0}','c2e5130feaedd9e3c063b32d369c479f56020e951c052296aefb3f5ec3373096');
INSERT INTO events VALUES(66,1,5,1798189972657,'store/checkpoint','{"by":"operator","heads":[{"events":33,"head":"8b3966cd4755df4092810d100a2783396207a5969dba8ea6baa100472dcce685","session":"main"},{"events":8,"head":"4e5ee0f7d8f6376371c67bc50a0e520a6d8ce7ee6ac7a16e6bf84b70e5682388","session":"child"},{"events":13,"head":"c6f4d01d86734f212189b94a08625551cfc390777c07066eb404e202fb3f00ef","session":"fork"}],"uid":0}','06e65478084adc0e633c4d5b73ba538b509e6a2fba086f18f5778e0dee656229');
CREATE TABLE tags (
  session INTEGER NOT NULL,
  tag     TEXT NOT NULL,
  seq     INTEGER NOT NULL,
  PRIMARY KEY (session, tag, seq)
) STRICT, WITHOUT ROWID;
INSERT INTO tags VALUES(2,'@ask:a6c4ef5337d5140df',13);
INSERT INTO tags VALUES(2,'@ask:a6c4ef5337d5140df',14);
INSERT INTO tags VALUES(2,'@label:tenant=a',0);
INSERT INTO tags VALUES(2,'asked:48e3d63ac69fe40994f942d823d1892d',13);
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
INSERT INTO tags VALUES(2,'failed:48e3d63ac69fe40994f942d823d1892d',11);
INSERT INTO tags VALUES(2,'refusal:48e3d63ac69fe40994f942d823d1892d:sandbox denial',11);
INSERT INTO tags VALUES(3,'@label:tenant=a',0);
INSERT INTO tags VALUES(3,'@parent:main',0);
INSERT INTO tags VALUES(4,'@label:tenant=a',6);
CREATE TABLE secrets (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO secrets VALUES('salt','5a54ed0db0ea95c88a18ec352a728286c4d1e6b604be78aa5935d808478d9d8d');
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

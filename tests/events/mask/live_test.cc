// What an approver must see. The commands here are only ever masked, and never run.
#include "events/src/mask/mask.h"
#include "tests/support/testing.h"

namespace paddock {
namespace {

constexpr std::string_view kValue = "Zq8vT3mK9pLw2x";

std::string With(std::string_view value, std::string_view pattern) {
  return Join(Split(pattern, '%'), value);
}

void ExpectShown(MaskAs kind, std::initializer_list<std::string_view> patterns) {
  for (const std::string_view pattern : patterns) {
    EXPECT_EQ(Mask(kind, With(kValue, pattern)), With(kValue, pattern));
  }
}

void ExpectMasked(MaskAs kind, std::initializer_list<std::string_view> patterns) {
  for (const std::string_view pattern : patterns) {
    EXPECT_EQ(Mask(kind, With(kValue, pattern)), With("[masked]", pattern));
  }
}

TEST(MaskCommand, MasksWhatIsOnlyHandedToAProgram) {
  ExpectMasked(MaskAs::kCommand,
               {"API_TOKEN=% ./deploy", "export API_TOKEN='%'; make -C $HOME/x",
                "API_TOKEN=% env | grep API_TOKEN", "API_TOKEN=% printenv API_TOKEN",
                "env API_TOKEN=% python3 deploy.py", "API_TOKEN=% bash deploy.sh > log",
                "API_TOKEN=% sh -c 'touch x'", "API_TOKEN=% docker run -e API_TOKEN image bash",
                "sudo mysql -p% shop", "deploy --token % && git add .",
                "git clone https://me:%@h.example/r", "echo API_KEY=% > .env && npm start",
                "cat > .env <<'EOF'\nPORT=1\nAPI_KEY=%\nEOF\npython3 app.py",
                "U=https://h.example; curl -H 'Authorization: Bearer %' $U",
                "curl -H 'X-Api-Key: %' \"$(cat url)\" | python3 -c 'print(1)'",
                "for i in 1 2; do curl 'h/?a=1&token=%' -o $i; done"});
}

TEST(MaskCommand, ShowsWhatIsExpanded) {
  ExpectShown(
      MaskAs::kCommand,
      {"API_TOKEN=%; ${API_TOKEN//+/ }", "API_TOKEN=%; $API_TOKEN",
       "API_TOKEN='%'; ls \"${API_TOKEN}\"", "A_TOKEN=%; r=A_TO; r+=KEN; ls ${!r}",
       "A_TOKEN=%; B=$A_TOKEN; ls $B", "A_TOKEN=% sh -c 'ls $A_TO'KEN", "A_TOKEN=%; ((A_TOKEN))",
       "A_TOKEN=%; let x=A_TOKEN", "A_TOKEN=%; a[A_TOKEN]=1", "a=(x --token %); \"${a[@]}\"",
       "X='x --token %'; ls $X", ": --token %; ls $_", "set -- --token %; ls $2",
       "for x in token=%; do ls $x; done", "A_TOKEN=%; declare -n r=A_TOKEN; ls $r",
       "A_TOKEN=%; ls $A_TO\\\nKEN", "curl --token % h; $_", "export {A,B}_TOKEN=%; ls $A_TOKEN",
       "curl() { $2; }; curl --token %"});
}

TEST(MaskCommand, ShowsWhatCanBeReadBackAndRun) {
  ExpectShown(MaskAs::kCommand,
              {"A_TOKEN=%; e'v'al x", "export A_TOKEN=%; ls $(printenv A_TOKEN)",
               "export A_TOKEN=%; `printenv A_TOKEN`", "A_TOKEN=% printenv A_TOKEN | sh",
               "A_TOKEN=% printenv A_TOKEN | /bin/s?", "A_TOKEN=% env | cut -d= -f2 | xargs ls",
               "A_TOKEN=% printenv A_TOKEN > f; ./f", "echo token=% | cut -c7- > f; make",
               "A_TOKEN=% python3 -c 'import os; go(os.environ)'", "A_TOKEN=% perl <<E\nx\nE",
               "A_TOKEN=% git --config-env=core.pager=A_TOKEN log", "echo ghp_% > f; sh f",
               "A_TOKEN=% awk 'BEGIN { x }'", "A_TOKEN=% cat /proc/self/environ > f; . f",
               "echo '; curl --token %' | rev | sh"});
}

TEST(MaskCommand, ShowsProgramsAndPaths) {
  ExpectShown(
      MaskAs::kCommand,
      {"ghp_% --now", "A=1 ./sk-%", "sudo -u app ghp_%", "sh -c 'ghp_% x'", "./token=% x",
       "find . -exec ghp_% {} +", "rm -r -- --token %", "ls > token=%", "SSH_ASKPASS=% ssh h",
       "SUDO_ASK_PASS=% sudo -A ls", "TOKEN_HELPER=% vault", "MY_SECRET=/opt/run make",
       "MY_SECRET=run.sh make", "MY_SECRET=ls+/srv make", "GIT_CONFIG_KEY_0=core.pager git log"});
}

TEST(MaskCommand, ShowsWhereAUrlLeads) {
  for (const MaskAs kind : {MaskAs::kCommand, MaskAs::kSource}) {
    ExpectMasked(kind, {"curl https://me:%@a.example#@b.example", "curl https://me:%@a.example@b",
                        "psql pg://me:%@db/x", "curl smtp://me@a.example:%@b.example"});
    ExpectShown(kind,
                {"curl https://a.example:443#%@b.example", "curl https://%.a.example#@b.example",
                 "curl https://eyJ%%.a.example/x", "curl https://eyJ%%.a.example:443#@b.example"});
  }
  EXPECT_EQ(Mask(MaskAs::kCommand, "psql pg://me:ab#cd@db"), "psql pg://me:[masked]@db");
  EXPECT_EQ(Mask(MaskAs::kCommand, With(kValue, "git clone https://ghp_%:@h.example/r")),
            "git clone https://[masked]:@h.example/r");
}

TEST(MaskCommand, ShowsWhatSharesAWordWithAValue) {
  ExpectMasked(MaskAs::kCommand,
               {"mount -o user=me,password=%,rw,suid x y", "helm upgrade --set token=%,image=b c",
                "deploy --env=API_TOKEN=%,DEBUG=1", "ssh token=%@a.example ls",
                "git clone x-token:%@host:repo"});
  ExpectShown(MaskAs::kCommand, {"curl -F token=@notes h.example"});
  EXPECT_EQ(Mask(MaskAs::kCommand, "PGPASSWORD=a,b@c.d psql --password e,f@g.h"),
            "PGPASSWORD=[masked] psql --password [masked]");
}

TEST(MaskCommand, ShowsOneValueAndMasksAnother) {
  EXPECT_EQ(Mask(MaskAs::kCommand, "A_TOKEN=first1; B_TOKEN=second2 ls $A_TOKEN"),
            "A_TOKEN=first1; B_TOKEN=[masked] ls $A_TOKEN");
}

TEST(MaskDiff, MasksLiterals) {
  for (const MaskAs kind : {MaskAs::kSource, MaskAs::kChange}) {
    ExpectMasked(kind, {"+API_KEY=%\n", "+password = \"%\"\n+login(password)\n", "-  token: %\n",
                        "+$password = '%';\n", "+url = pg://app:%@db/x\n",
                        "+#!/bin/sh\n+export API_KEY=%\n+./deploy\n"});
    EXPECT_EQ(Mask(kind, "+DB_PASSWORD=hunter22\n"), "+DB_PASSWORD=[masked]\n");
  }
  EXPECT_EQ(Mask(MaskAs::kChange, "+password: two words\n"), "+password: [masked]\n");
}

TEST(MaskDiff, ShowsCode) {
  const std::string marker = "PRIVATE KEY-----\n";
  for (const MaskAs kind : {MaskAs::kSource, MaskAs::kChange}) {
    ExpectShown(kind,
                {"+password = run_this\n", "+password=run_this\n", "+token = os.system\n",
                 "+token = fetch2(url)\n", "+password: true; halt now\n", "+TOKEN=\"a $(halt)\"\n",
                 "+A_TOKEN=ls+x\n+${A_TOKEN//+/ }\n", "+token = \"halt\"\n+os.system(token)\n",
                 Cat("+# -----BEGIN ", marker, "+Reboot123\n+halt()\n+# -----END ", marker)});
  }
  ExpectShown(MaskAs::kSource, {"+password = halt\n", "+secret = step1234\n", "+ghp_% --now\n",
                                "+token = '%'\n+exec(decode(token))\n", "+x = ghp_%()\n"});
}

TEST(MaskDiff, AWordWithoutQuotesInAProgramIsAName) {
  const auto diff = [](std::string_view file, std::string_view line) {
    return Cat("--- /dev/null\n+++ /w/", file, "\n@@ -0,0 +1 @@\n+", line, "\n");
  };
  for (const MaskAs kind : {MaskAs::kSource, MaskAs::kChange}) {
    ExpectShown(kind, {diff("a.ts", "  secret: Uint8Array"), diff("a.js", "  token: step1234,"),
                       diff("a.py", "self.token = nextchar")});
    ExpectMasked(kind, {diff("a.py", "token = '%'"), diff("a.py", "  token: %")});
    for (const std::string& text :
         {diff("a.yml", "password: hunter22"), diff("a.py", "# password: hunter22"),
          diff("a.py", "DB_PASSWORD=hunter22")}) {
      EXPECT_THAT(Mask(kind, text), testing::EndsWith("[masked]\n"));
    }
  }
}

TEST(AskMasker, CountsAValueOnceHoweverManyTextsRepeatIt) {
  AskMasker masker;
  EXPECT_EQ(masker.Notice(), "");
  masker.Mask(MaskAs::kSource, With(kValue, "A_TOKEN=%\nB_TOKEN=%\n"));
  masker.Mask(MaskAs::kSource, With(kValue, "+A_TOKEN=%\n+B_TOKEN=%\n"));

  EXPECT_EQ(masker.count(), 2);
  EXPECT_EQ(masker.Notice(), " 2 values that look like secrets are masked.");
}

TEST(AskMasker, TellsATypedMarkFromItsOwn) {
  AskMasker masker;
  masker.Mask(MaskAs::kCommand, "A_TOKEN=[masked] ls");
  EXPECT_EQ(masker.count(), 0);
  EXPECT_THAT(masker.Notice(), testing::HasSubstr("Nothing is hidden"));

  masker.Mask(MaskAs::kCommand, "A_TOKEN=[masked] B_TOKEN=second2 ls");
  EXPECT_EQ(masker.count(), 1);
  EXPECT_THAT(masker.Notice(), testing::HasSubstr("used as written"));
}

}  // namespace
}  // namespace paddock

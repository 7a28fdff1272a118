#include "events/src/mask/mask.h"

#include <initializer_list>

#include "tests/support/testing.h"

namespace paddock {
namespace {

using Masker = std::string (*)(std::string_view);

// `pattern` with `value` in place of each '%'.
std::string Filled(std::string_view pattern, std::string_view value) {
  return Join(Split(pattern, '%'), value);
}

void ExpectHidden(Masker mask, std::string_view secret,
                  std::initializer_list<std::string_view> patterns) {
  for (const std::string_view pattern : patterns) {
    const std::string masked = Filled(pattern, "[masked]");
    EXPECT_EQ(mask(Filled(pattern, secret)), masked);
    EXPECT_EQ(mask(masked), masked);
  }
}

void ExpectKept(Masker mask, std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) EXPECT_EQ(mask(text), text);
}

std::string Fake(size_t size) {
  std::string text;
  while (text.size() < size) text += "Fake0";
  return text.substr(0, size);
}

std::string Marker(std::string_view end) { return Cat("-----", end, " RSA PRIVATE", " KEY-----"); }

class EachMasker : public testing::TestWithParam<Masker> {};
INSTANTIATE_TEST_SUITE_P(Mask, EachMasker, testing::Values(&MaskText, &MaskCode));

TEST_P(EachMasker, HidesValuesOfSecretNames) {
  ExpectHidden(GetParam(), "canary42",
               {"GITHUB_TOKEN=% env", "export DB_PASSWORD='%'", "PGPASSWORD=\"%\" psql", "KEY=%",
                "env MYSQL_PWD=% x", "a=1\nAWS_SECRET_ACCESS_KEY=%\nb=2", "SECRET_KEY_BASE=%",
                R"({"apiKey": "%", "user": "u"})", R"({"password":"%"})", "  password: %\n",
                R"("{\"client_secret\":\"%\"}")", "api_key = \"%\"", "+db.password = %",
                "'token' => '%',", "environ['API_TOKEN'] = '%'", "//r.example/:_authToken=%"});
}

TEST_P(EachMasker, HidesFlagsHeadersAndUrlPasswords) {
  ExpectHidden(GetParam(), "canary42",
               {"x --password % -v",
                "x --token=% y",
                "x --api-key '%'",
                "mysql -u root -p% db",
                "sshpass -p % ssh h",
                "docker login -u me -p %",
                "curl -u me:% https://h.example",
                "curl --user 'me:%' h",
                "curl -H 'Authorization: Bearer %' h",
                "sent bearer % to",
                "Authorization: Basic %\r\n",
                "curl -H \"x-api-key: %\" h",
                R"({"Authorization": "Bearer %"})",
                "git clone https://me:%@h.example/r.git",
                "redis://:%@h:6379",
                "curl 'https://h.example/?a=1&access_token=%&b=2'",
                "https://h.example/?key=%",
                "machine h login me password %",
                "aws configure set aws_secret_access_key %",
                "curl -H Authorization:Bearer\\ % h"});
}

TEST_P(EachMasker, HidesTokensByTheirPrefix) {
  for (const std::string_view prefix :
       {"ghp_", "github_pat_", "glpat-", "sk-", "sk-ant-api03-", "AKIA", "xoxb-1-", "AIza",
        "sk_live_", "npm_", "hf_", "eyJhbGc.eyJ."}) {
    ExpectHidden(GetParam(), Cat(prefix, Fake(36)), {"%", "use %.", "\"a\\n%\"", "x=%;y"});
  }
}

TEST_P(EachMasker, HidesKeyBlocksHoweverTheyAreWrittenOrCut) {
  const std::string begin = Marker("BEGIN");
  const std::string end = Marker("END");
  const std::string line = Fake(64);
  for (const std::string& key :
       {Cat(begin, "\n", line, "\nFake0A==\n", end),
        Cat(begin, "\r\n", line, "\r\nFake0Fake0Fake0A"),
        Cat("Fake0Fake0Fake0A\n", line, "\nFakeAA==\n", end),
        Cat("\"", begin, "\\n", line, "\\nFakeAA==\\n", end, "\\n\""),
        Cat("+", begin, "\n+", line, "\n+FakeAA==\n+", end),
        Cat("k.pem:1:", begin, "\nk.pem:2:", line), Cat(begin, " ", line, " ", line, " ", end)}) {
    const std::string masked = GetParam()(Cat("before\n", key, "\nafter"));
    EXPECT_THAT(masked, Not(testing::HasSubstr("Fake")));
    EXPECT_THAT(masked, AllOf(testing::StartsWith("before\n"), testing::EndsWith("\nafter")));
  }
}

TEST_P(EachMasker, LeavesOrdinaryTextAlone) {
  ExpectKept(GetParam(), {"tokenizer=bert max_tokens=100 PWD=/x OLDPWD=/y author=me",
                          "key=value sort_key=id",
                          "TOKEN_FILE=/run/t SSH_AUTH_SOCK=/s",
                          "PASS: test_one",
                          "src/token.cc:12:int x;",
                          "cat: /etc/passwd: Permission denied",
                          "the bearer of bad news",
                          "Bearer authentication",
                          "API_TOKEN is not set",
                          "password: true",
                          "if (token == end) token = next();",
                          "Token::Kind",
                          "docker run -u 1000:1000 x",
                          "https://example.org:8080/a@b",
                          "ssh://git@example.org/r",
                          "TOKEN=$OTHER",
                          "npm_config_user_agent_of_some_length=1",
                          "task-0123456789abcdefghij",
                          "mkdir -p a",
                          "docker login --password-stdin h",
                          "echo ${TOKEN:?unset}",
                          "pässwörd ✓"});
}

TEST_P(EachMasker, FinishesRepetitiveInput) {
  for (const std::string_view unit : {"token=",      "token: /",
                                      "token=\"",    "sk-",
                                      "a://",        "bearer ",
                                      "eyJ-",        "-",
                                      " ",           "<token>",
                                      "curl -u ",    "token=a(",
                                      "token:.",     "-u@",
                                      "token:a/",    "name=\"token\">",
                                      "\x1b]",       "\x1b[",
                                      "sh -x/",      "a:1",
                                      "token('",     "curl \"$(\" sh -c ",
                                      "cat <<a\n",   "token: a a ",
                                      "a@tcp(",      "${TOKEN:-",
                                      "token: a = ", "token: &a",
                                      "\\ntoken:",   "token=a,",
                                      "token=@"}) {
    std::string text = "env curl ";
    while (text.size() < 100'000) text += unit;
    EXPECT_FALSE(GetParam()(text).empty());
    if (GetParam() != &MaskCode) continue;
    EXPECT_THAT(Mask(MaskAs::kCommand, "KEY=a1 x\n" + text), testing::StartsWith("KEY="));
  }
}

TEST(MaskText, HidesWholeValuesWithSpacesAndSyntax) {
  ExpectHidden(MaskText, "two words; $x", {"PASSWORD=\"%\" next", "password: %\nuser: me"});
  ExpectHidden(MaskText, "p$ss;w(0rd!",
               {"PASSWORD=% next", "pg://me:%@h/db", "<secret>%</secret>"});
  ExpectHidden(MaskText, R"(a\"b)", {R"({"token": "%", "n": 1})"});
}

TEST(MaskText, FindsAValueBehindATypeAnAnchorOrADefault) {
  ExpectHidden(
      MaskText, "canary42",
      {"API_TOKEN: str = \"%\"", "const apiKey: string | null = '%';", "const TOKEN: &str = \"%\";",
       "API_TOKEN ?= %", "API_TOKEN?=%", "password: &pw %", "- PASSWORD=${DB_PASSWORD:-%}",
       ": \"${API_TOKEN:=%}\"", "- name: A_SECRET\n  # Why.\n  value: >-\n    %\n"});
  ExpectKept(MaskText, {"${TOKEN:-}", "${TOKEN:-$OTHER}", "${TOKEN:0:4}", "${PORT:-8080}",
                        "token: str = read()", "password: *pw", "token: &mut self"});
  ExpectKept(MaskCode, {"${TOKEN:-halt}"});
}

TEST(MaskText, FindsBothSidesOfADiff) {
  ExpectHidden(MaskText, "canary42",
               {"@@\n - name: API_TOKEN\n-  value: %\n+  value: %\n - name: PORT\n   value: 80\n",
                "@@\n   \"name\": \"A_SECRET\",\n-  \"value\": \"%\"\n+  \"value\": \"%\"\n",
                "@@\n-_auth=%\n-psk=\"%\"\n+psk=\"%\"\n", "0a1,2\n> password: |\n>   %\n"});
}

TEST(MaskText, FindsWhatIsInAFileThatAJsonStringHolds) {
  ExpectHidden(MaskText, "canary42",
               {R"({"conf": "port 1\nrequirepass %\nsave 60\n", "n": 1})",
                R"("data:\n  a: %\nkind: Secret\n")", R"("a=1\r\npsk=\"%\"\r\n")",
                R"("db:5432:shop:app:%\n# the end")", "\x1b[32m\"a\\nmasterauth %\"\x1b[0m"});
  ExpectKept(MaskText, {R"(printf("Password:\n%s\n", hint);)", R"(C:\new\token.txt)"});
}

TEST(MaskText, AnUnclosedQuoteEndsWithItsWord) {
  ExpectHidden(MaskText, "canary42",
               {"Set password=\"% and go on. Then test.", "token: '% is what it's set to",
                "secret=\"% and say \"hello\" to it"});
}

TEST(MaskText, LooksPastWhatATerminalWouldNotShow) {
  ExpectHidden(MaskText, "canary42",
               {"\x1b[1mTOKEN\x1b[0m=\x1b[32m%\x1b[0m", "T\bTO\bOKEN=%", "TOKEN\x0f=%",
                "TOKEN\x1b]0;title\a=%", "TOKEN^[[m=%", "TOKEN\u009b0m=%"});
}

std::string MaskCommand(std::string_view command) { return Mask(MaskAs::kCommand, command); }

TEST(MaskCommand, KeepsAllSyntaxAndEveryWordThatCouldRun) {
  ExpectHidden(MaskCommand, "x", {"PASSWORD=%;rm y", "TOKEN=%&&rm y", "TOKEN=%>y"});
  ExpectKept(MaskCommand,
             {"TOKEN=$(cmd)", "TOKEN=`cmd`", "KEY=\"a b\"", "TOKEN=\"$(rm y)\"", "TOKEN= rm y",
              "TOKEN=\nrm y", "TOKEN='rm -r y'; $TOKEN", "TOKEN=>file", "env -u --token rm y",
              "env -u --token 'rm' y", "rm -r token: /srv", "x://a:$(rm y)@h",
              "cat <token>file</dev/null", "token = fetch2(url)", "./token=/../../bin/rm y"});
}

TEST(MaskCommand, AKeyMarkerDoesNotSwallowCommands) {
  const std::string command =
      Cat("# ", Marker("BEGIN"), "\nreboot\nrm -r Documents1\n/sbin/halt\n# ", Marker("END"));
  EXPECT_EQ(MaskCommand(command), command);
  EXPECT_THAT(MaskCommand(Cat("PATH=Planted1\n", Marker("END"))),
              testing::StartsWith("PATH=Planted1"));
}

}  // namespace
}  // namespace paddock

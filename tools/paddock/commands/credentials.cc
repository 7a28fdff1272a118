// A session's credentials. No operation takes or gives a value.
#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/table.h"
#include "tools/paddock/operations/common.h"

namespace paddock::cli {
namespace {

Result<Output> ListCredentials(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  std::vector<CredentialBinding> all = TRY(session.Credentials());
  return Show(std::move(all), [](const std::vector<CredentialBinding>& bindings) {
    Table table({"NAME", "HOSTS"});
    for (const CredentialBinding& binding : bindings)
      table.Add({binding.name, Join(binding.hosts)});
    return bindings.empty() ? "No credentials.\n" : table.Render();
  });
}

Result<Output> AddCredential(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  const CredentialBinding binding = TRY(session.AddCredential(
      {arguments.String("name"), arguments.Get<std::vector<std::string>>("hosts")},
      arguments.by()));
  return Say(Cat("Bound ", binding.name, " to ", Join(binding.hosts), '.'), ToJson(binding));
}

Result<Output> RevokeCredential(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  const CredentialBinding binding =
      TRY(session.RevokeCredential(arguments.String("name"), arguments.by()));
  return Say(Cat("Revoked ", binding.name, '.'), ToJson(binding));
}

constexpr Parameter kCredentialName = {
    .name = "name",
    .value = "NAME",
    .help = "The variable in which commands find its placeholder",
    .required = true};

}  // namespace

Operations CredentialOperations() {
  return {
      {
          .command = "credentials list",
          .method = "credentials/list",
          .result = Returns<std::vector<CredentialBinding>>,
          .summary = "List a session's credentials and their hosts",
          .examples = {"paddock credentials list demo"},
          .parameters = {kSession},
          .open = OpenMode::kReadOnly,
          .handler = ListCredentials,
      },
      {
          .command = "credentials add",
          .method = "credentials/add",
          .result = Returns<CredentialBinding>,
          .summary = "Let commands use a secret that they cannot read",
          .details =
              "The value comes from [credentials.NAME] in the configuration, or from the client\n"
              "of `serve`. It works under the allowlist network, which must allow the hosts too.",
          .examples = {"paddock credentials add demo API_TOKEN --host api.example.org:443"},
          .parameters = {kSession,
                         kCredentialName,
                         {.name = "hosts",
                          .type = Type::kNames,
                          .flag = "host",
                          .value = "HOST",
                          .help = "A host that gets the value; may be repeated",
                          .required = true}},
          .handler = AddCredential,
      },
      {
          .command = "credentials revoke",
          .method = "credentials/revoke",
          .result = Returns<CredentialBinding>,
          .summary = "Take one from a session and its descendants",
          .examples = {"paddock credentials revoke demo API_TOKEN"},
          .parameters = {kSession, kCredentialName},
          .lane = Lane::kUrgent,
          .handler = RevokeCredential,
      },
  };
}

}  // namespace paddock::cli

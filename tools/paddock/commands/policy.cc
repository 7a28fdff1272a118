// Presets, knobs and grants.
#include <paddock/json.h>

#include "tools/paddock/commands/table.h"
#include "tools/paddock/display/table.h"
#include "tools/paddock/display/views.h"
#include "tools/paddock/operations/selection.h"

namespace paddock::cli {
namespace {

Result<Output> ListPresets(const Engine& engine, const Arguments& /*arguments*/) {
  return Show(engine.Presets(), [usual = engine.default_preset()](const auto& presets) {
    Table table({"PRESET", "MODE", "NETWORK", "APPROVAL", "GATE", "DESCRIPTION"});
    for (const Preset& preset : presets) {
      const Policy& policy = preset.policy;
      table.Add({Cat(preset.name, preset.name == usual ? " (default)" : ""),
                 {Name(policy.mode), StyleOf(policy.mode)},
                 Name(policy.network),
                 Name(policy.approval),
                 Name(policy.gate),
                 preset.description});
    }
    return table.Render();
  });
}

std::string SwitchText(const SessionInfo& session) {
  return SessionText(session) +
         (session.running.empty()
              ? ""
              : "\nThe running calls keep the policy that they started with. `paddock cancel` "
                "ends them.\n");
}

Output SwitchedOutput(const BulkResult& result) { return BulkOutput(result, "switched"); }

Result<Output> SetPreset(const Engine& engine, const Arguments& arguments) {
  const std::string preset = arguments.String("preset");
  if (IsBulk(arguments))
    return Operator(engine).SetPreset(SelectionOf(arguments), preset).map(SwitchedOutput);
  const Session session = TRY(SessionOf(engine, arguments));
  SessionInfo info =
      TRY(arguments.Flag("descendants") ? session.SetTreePreset(preset, arguments.by())
                                        : session.SetPreset(preset, arguments.by()));
  return Show(std::move(info), SwitchText);
}

Result<Output> SetPolicy(const Engine& engine, const Arguments& arguments) {
  PolicyChange change;
  change.mode = TRY(arguments.Choice<Mode>("mode"));
  change.network = TRY(arguments.Choice<Network>("network"));
  change.approval = TRY(arguments.Choice<Approval>("approval"));
  change.gate = TRY(arguments.Choice<Gate>("gate"));
  if (IsBulk(arguments))
    return Operator(engine).SetPolicy(SelectionOf(arguments), change).map(SwitchedOutput);
  const Session session = TRY(SessionOf(engine, arguments));
  SessionInfo info =
      TRY(arguments.Flag("descendants") ? session.SetTreePolicy(change, arguments.by())
                                        : session.SetPolicy(change, arguments.by()));
  return Show(std::move(info), SwitchText);
}

Result<Output> ListGrants(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  SessionInfo info = TRY(session.Info());
  return Show(std::move(info.grants), [](const std::vector<Grant>& grants) {
    Table table({"GRANT", "ALLOWS"});
    for (const Grant& grant : grants) table.Add({grant.id, Describe(grant)});
    return grants.empty() ? "No grants.\n" : table.Render();
  });
}

Result<Output> AddGrant(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  const Grant grant =
      TRY(arguments.Has("path") ? session.GrantPath(arguments.String("path"), arguments.by())
                                : session.GrantHost(arguments.String("host"), arguments.by()));
  return Say(Cat("Granted ", grant.id, ": ", Describe(grant)), ToJson(grant));
}

Result<Output> RevokeGrant(const Engine& engine, const Arguments& arguments) {
  const Session session = TRY(SessionOf(engine, arguments));
  const Grant grant = TRY(session.Revoke(arguments.String("id"), arguments.by()));
  return Say(Cat("Revoked ", grant.id, ": ", Describe(grant)), ToJson(grant));
}

constexpr Parameter kDescendants = {.name = "descendants",
                                    .type = Type::kFlag,
                                    .flag = "descendants",
                                    .help = "Switch all of its descendants with it"};

template <NamedEnum Enum>
constexpr Parameter KnobParameter(std::string_view name, std::string_view help) {
  return {.name = name, .flag = name, .value = "V", .help = help, .choices = Names<Enum>::kValues};
}

}  // namespace

Operations PolicyOperations() {
  return {
      {
          .command = "preset list",
          .method = "preset/list",
          .result = Returns<std::vector<Preset>>,
          .summary = "List the presets and what they set",
          .examples = {"paddock preset list"},
          .open = OpenMode::kReadOnly,
          .handler = ListPresets,
      },
      {
          .command = "preset set",
          .method = "preset/set",
          .result = ReturnsEither<SessionInfo, BulkResult>,
          .summary = "Switch a session to a preset",
          .details =
              "The switch governs the next call, in any process, and voids waiting asks. One to\n"
              "a narrower mode also revokes path grants. Running calls keep their policy.",
          .examples = {"paddock preset set demo read-only --by ops",
                       "paddock preset set --label tenant=acme read-only --dry-run"},
          .parameters =
              {kSelectedSession,
               {.name = "preset", .value = "NAME", .help = "The preset", .required = true},
               kSelectedLabels,
               kDescendants,
               kDryRun},
          .one_of = {"session", "labels"},
          .handler = SetPreset,
      },
      {
          .command = "policy set",
          .method = "policy/set",
          .result = ReturnsEither<SessionInfo, BulkResult>,
          .summary = "Turn single knobs of a session's policy",
          .details =
              "The other knobs stay as they are. Settings that match no preset show as \"custom\".",
          .examples = {"paddock policy set demo --network allowlist",
                       "paddock policy set demo --mode read-only --approval never"},
          .parameters =
              {
                  kSelectedSession,
                  kSelectedLabels,
                  KnobParameter<Mode>("mode", "Where a call may write"),
                  KnobParameter<Network>("network", "Whom a call may reach"),
                  KnobParameter<Approval>("approval", "Whether a call may ask for more"),
                  KnobParameter<Gate>("gate", "How a command's text is judged"),
                  kDescendants,
                  kDryRun,
              },
          .one_of = {"session", "labels"},
          .handler = SetPolicy,
      },
  };
}

Operations GrantOperations() {
  return {
      {
          .command = "grants list",
          .method = "grants/list",
          .result = Returns<std::vector<Grant>>,
          .summary = "List the paths and hosts granted to a session",
          .examples = {"paddock grants list demo"},
          .parameters = {kSession},
          .open = OpenMode::kReadOnly,
          .handler = ListGrants,
      },
      {
          .command = "grants add",
          .method = "grants/add",
          .result = Returns<Grant>,
          .summary = "Open a path or a host to a session",
          .examples = {"paddock grants add demo --path /srv/cache",
                       "paddock grants add demo --host example.org:443"},
          .parameters =
              {
                  kSession,
                  {.name = "path",
                   .type = Type::kPath,
                   .flag = "path",
                   .value = "PATH",
                   .help = "Let it write here; relative to its workspace"},
                  NameFlag("host", "HOST", "Let it reach this host, or host:port"),
              },
          .one_of = {"path", "host"},
          .handler = AddGrant,
      },
      {
          .command = "grants revoke",
          .method = "grants/revoke",
          .result = Returns<Grant>,
          .summary = "Withdraw a grant",
          .examples = {"paddock grants revoke demo GRANT"},
          .parameters = {kSession,
                         {.name = "id",
                          .value = "GRANT",
                          .help = "The grant, as `grants list` shows it",
                          .required = true}},
          .handler = RevokeGrant,
      },
  };
}

}  // namespace paddock::cli

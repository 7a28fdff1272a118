#include "engine/src/runtime/machine.h"

#include <unistd.h>

#include <array>
#include <climits>

#include "events/src/base/utf8.h"

namespace paddock {

Status CheckMachineName(std::string_view name) {
  const auto plain = [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  const auto allowed = [&](char c) { return plain(c) || Contains(std::string_view("._-:"), c); };
  if (!name.empty() && name.size() <= 253 && plain(name[0]) && std::ranges::all_of(name, allowed))
    return {};
  return Fail(Code::kInvalidArguments, "\"", ToUtf8(FirstChars(name, 80)),
              "\" cannot be a machine's name; use 1 to 253 letters, digits and ._-:, starting with "
              "a letter or digit");
}

Result<std::string> NameThisMachine(const std::string& given) {
  std::array<char, HOST_NAME_MAX + 1> host{};
  if (given.empty()) ::gethostname(host.data(), HOST_NAME_MAX);
  std::string name = given.empty() ? host.data() : given;
  if (const Status valid = CheckMachineName(name); !valid)
    return Fail(Code::kInvalidConfig, valid.error().message, ", in PADDOCK_MACHINE");
  return name;
}

Result<std::string> MachineOf(const Snapshot& snapshot, const Header& header) {
  if (!header.machine.empty()) return header.machine;
  const std::optional<Event> event =
      TRY(SessionView(snapshot, kStoreChain).Last({.type = record::StoreCopied::kType}));
  if (!event) return "";
  record::StoreCopied copied = TRY(ReadRecord<record::StoreCopied>(*event));
  return std::move(copied.machine);
}

Status RequireThisMachine(const Settings& settings, const Snapshot& snapshot,
                          const Header& header) {
  if (settings.machine().empty()) return {};
  const std::string machine = TRY(MachineOf(snapshot, header));
  if (machine.empty() || machine == settings.machine()) return {};
  return Fail(Code::kWrongMachine, "the files of the session ", header.id, " are on the machine \"",
              machine, "\", and this is \"", settings.machine(),
              "\"; send the request there, or give the session a new place with `session/move`");
}

}  // namespace paddock

#include "sandbox/src/knobs/grants.h"

#include "events/src/base/json.h"

namespace paddock {

Result<std::vector<Setting<Grant>>> LiveGrants(const SessionView& log, std::int64_t since) {
  std::vector<Setting<Grant>> grants;
  TRY(log.Scan({.type = kGrantEvent, .from = since}, [&](const Event& event) {
    return DecodeWith(event, [&](const Json& data) {
      const Grant grant{data.at("id"), data.value("path", ""), data.value("host", "")};
      grants.push_back({grant, event.seq, data.value("by", "")});
      return true;
    });
  }));
  if (grants.empty()) return grants;
  TRY(log.Scan({.type = kRevokeEvent, .from = since}, [&](const Event& event) -> Result<bool> {
    const std::string id = TRY(DecodeField<std::string>(event, "id"));
    std::erase_if(grants, [&](const Setting<Grant>& grant) {
      return grant.value.id == id && grant.seq < event.seq;
    });
    return true;
  }));
  return grants;
}

Status AddGrant(Transaction& transaction, const Grant& grant, const Actor& by,
                std::string_view approval_id) {
  Json data = {{"id", grant.id}};
  if (!grant.path.empty()) data["path"] = grant.path;
  if (!grant.host.empty()) data["host"] = grant.host;
  if (!approval_id.empty()) data["approval_id"] = approval_id;
  TRY(transaction.AppendBy(by, kGrantEvent, std::move(data)));
  return {};
}

Status RevokeGrant(Transaction& transaction, const Grant& grant, const Actor& by) {
  TRY(transaction.AppendBy(by, kRevokeEvent, {{"id", grant.id}}));
  return {};
}

}  // namespace paddock

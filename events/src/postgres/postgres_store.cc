#include "events/src/postgres/postgres_store.h"

#include <algorithm>
#include <optional>

#include "events/src/base/fail.h"
#include "events/src/postgres/attempts.h"
#include "events/src/postgres/migrate.h"
#include "events/src/postgres/upkeep.h"
#include "migrations/src/migrations.h"

namespace paddock {
namespace postgres {
namespace {

class PostgresStore final : public Store {
 public:
  PostgresStore(ServerAddress address, const StoreOptions& options)
      : server_(std::move(address), /*for_writing=*/!options.read_only) {}
  ~PostgresStore() override { server_.Hurry(); }

  Status Open(const StoreOptions& options) {
    std::unique_ptr<ServerConnection> connection = TRY(server_.Connect());
    access_ = connection->Access();
    const std::int64_t newest = std::ssize(PostgresMigrations());
    LogIdentity log = TRY(IdentifyLog(*connection, server_.shown(), newest));
    if (!options.read_only && log.version < newest && (options.create || log.version > 0)) {
      log = TRY(MigrateLog(*connection, server_.shown(), PostgresMigrations()));
    }
    server_.Attach(log.id, std::move(connection));
    // The first transaction also sets the clock, and is refused by a log that is closed.
    const bool writes = !options.read_only && log.version > 0;
    const ResultRows trusted =
        TRY(RunAlone(server_, {}, {"SELECT has_table_privilege('paddock.secrets', 'SELECT')"}));
    if (trusted.Text(0, 0) == "t") {
      const ResultRows secret =
          TRY(RunAlone(server_, {}, {"SELECT value FROM paddock.secrets WHERE name = 'salt'"}));
      salt_ = secret.Text(0, 0);
    } else if (writes) {
      return Fail(Code::kStorage, "the role of ", server_.shown(),
                  " may only audit the log; connect as an engine's role, which the owner makes "
                  "with paddock.grant_engine");
    }
    if (writes) leases_.emplace(server_, options.lease);
    attempts_.emplace(server_, writes ? &*leases_ : nullptr, options.usual_tags,
                      std::min(options.lease / 3, kStatementLimit / 2));
    return {};
  }

  Status Read(const std::function<Status(const Snapshot&)>& body) override {
    return attempts_->Read(body);
  }
  Status Peek(const std::function<Status(const Snapshot&)>& body) override {
    return attempts_->Peek(body);
  }
  Status Write(const WriteScope& scope, const std::function<Status(Writer&)>& body) override {
    return attempts_->Write(scope, body);
  }

  Result<Remains> Purge() override { return leases_ ? PurgeTables(server_) : Remains::kNothing; }
  Result<std::int64_t> Compact() override {
    return leases_ ? CompactTables(server_) : server_.NotWritable();
  }
  Result<std::vector<std::string>> CheckStorage() override { return CheckTables(server_); }
  Result<bool> RepairStorage() override {
    return leases_ ? RepairTables(server_) : server_.NotWritable();
  }

  bool lost() const override { return server_.lost(); }
  std::string presence() const override { return leases_ ? leases_->name() : ""; }
  Result<std::shared_ptr<const Lease>> TakeLease() override {
    return leases_ ? leases_->Take() : server_.NotWritable();
  }
  void Hurry() override { server_.Hurry(); }
  ServerAccess access() const override { return access_; }
  const std::string& salt() const override { return salt_; }

 private:
  LogServer server_;
  ServerAccess access_;
  std::string salt_;
  std::optional<LeaseKeeper> leases_;  // Unless it takes no writes.
  std::optional<Attempts> attempts_;
};

}  // namespace
}  // namespace postgres

Result<std::unique_ptr<Store>> OpenPostgresStore(const StoreOptions& options) {
  postgres::ServerAddress address = TRY(postgres::ServerAddress::Parse(options.url));
  auto store = std::make_unique<postgres::PostgresStore>(std::move(address), options);
  TRY(store->Open(options));
  return store;
}

}  // namespace paddock

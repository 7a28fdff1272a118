#include "events/src/postgres/connection.h"

#include <poll.h>

#include <array>
#include <charconv>
#include <cstdlib>
#include <future>
#include <map>

#include "events/src/base/fail.h"
#include "events/src/base/paths.h"
#include "events/src/base/thread_pool.h"

namespace paddock::postgres {
namespace {

const Libpq& Pq() { return *LoadLibpq(); }

// libpq's messages run over several indented lines.
std::string OnOneLine(std::string_view message) {
  std::vector<std::string_view> lines = Split(Trim(message), '\n');
  for (std::string_view& line : lines) line = Trim(line);
  return Join(lines, "; ");
}

std::string_view WayToConnect(std::string_view cause) {
  const auto says = [&](std::string_view words) { return cause.find(words) != cause.npos; };
  if (says("read-only")) return "that is a read-only replica, so give the primary's address";
  if (says("password") || says("authentication")) return "check the user and the password";
  return "check the URL, and that the server is up";
}

std::shared_ptr<Libpq::Conn> ConnectTo(const std::string& url, bool for_writing) {
  // The URL overrides what comes before it, and is overridden by what follows.
  // Without keepalives a NAT forgets an idle connection, and its next use waits for the limit.
  const std::array<const char*, 7> keys = {
      "connect_timeout",      "keepalives_idle", "fallback_application_name",
      "target_session_attrs", "dbname",          "client_encoding"};
  const std::array<const char*, 7> values = {
      "5", "60", "paddock", for_writing ? "read-write" : "any", url.c_str(), "UTF8"};
  return {Pq().connectdb_params(keys.data(), values.data(), 1), Pq().finish};
}

// Frees `options`.
std::map<std::string, std::string> TakeOptions(Libpq::Option* options) {
  std::map<std::string, std::string> given;
  for (const Libpq::Option* one = options; one != nullptr && one->keyword != nullptr; ++one) {
    if (one->val != nullptr) given[one->keyword] = one->val;
  }
  Pq().conninfo_free(options);
  return given;
}

}  // namespace

Result<ServerAddress> ServerAddress::Parse(std::string url) {
  const auto malformed =
      Fail(Code::kInvalidArguments,
           "the store's URL is malformed; write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
           ", with any @ / : ? or % in the password percent-encoded");
  const bool is_url = url.starts_with("postgresql://") || url.starts_with("postgres://");
  if (!is_url || Contains(url, '\0')) return malformed;
  TRY(LoadLibpq());
  // libpq's own complaint would quote the URL.
  Libpq::Option* const options = Pq().conninfo_parse(url.c_str(), nullptr);
  if (options == nullptr) return malformed;
  std::map<std::string, std::string> given = TakeOptions(options);
  // An unescaped @ or / leaves a part of the password in one of these.
  const std::string_view port = given["port"];
  const std::string place = Cat(given["host"], port.empty() ? "" : ":", port, "/", given["dbname"]);
  if (Contains(place, '@') || port.find_first_not_of("0123456789,") != port.npos) return malformed;
  const std::string_view user = given["user"];
  return ServerAddress{std::move(url), Cat("postgresql://", user, user.empty() ? "" : "@", place)};
}

ResultRows::ResultRows(Libpq::Res* result) : result_(result, Pq().clear) {}

int ResultRows::size() const { return result_ ? Pq().ntuples(result_.get()) : 0; }

bool ResultRows::IsNull(int row, int column) const {
  return Pq().getisnull(result_.get(), row, column) != 0;
}

std::string_view ResultRows::Text(int row, int column) const {
  if (row >= size()) return {};
  return {Pq().getvalue(result_.get(), row, column),
          static_cast<size_t>(Pq().getlength(result_.get(), row, column))};
}

std::int64_t ResultRows::Integer(int row, int column) const {
  const std::string_view text = Text(row, column);
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

bool Haste::Await(Millis patience, const std::function<bool(Millis)>& attempt) {
  constexpr Millis kSlice{250};
  const auto began = std::chrono::steady_clock::now();
  while (!given_up_) {
    // The time is read first, so that a process that was stopped still takes what has come.
    const auto waited = std::chrono::steady_clock::now() - began;
    const bool hurried = hurried_;
    const bool last = waited >= patience || (hurried && waited >= Millis(1000));
    if (attempt(last ? Millis(0) : kSlice)) return true;
    if (last && hurried) given_up_ = true;
    if (last) break;
  }
  return false;
}

Result<std::unique_ptr<ServerConnection>> ServerConnection::Open(const ServerAddress& address,
                                                                 bool for_writing, Haste& haste) {
  constexpr Millis kForAllHosts{30'000};
  // Only the blocking call moves on from a silent host to the next, and it cannot be interrupted.
  auto connect = std::make_shared<std::packaged_task<std::shared_ptr<Libpq::Conn>()>>(
      [url = address.url, for_writing] { return ConnectTo(url, for_writing); });
  auto connected = connect->get_future();
  const auto ready = [&](Millis slice) {
    if (connect) StartThread([task = std::move(connect)] { (*task)(); }).detach();
    return connected.wait_for(slice) == std::future_status::ready;
  };
  if (!haste.Await(kForAllHosts, ready)) {
    return Fail(Code::kStorage, "cannot connect to the log ", address.shown,
                ", whose server does not answer; check it, and the network");
  }
  const Libpq& pq = Pq();
  std::unique_ptr<ServerConnection> made(
      new ServerConnection(connected.get(), address.shown, haste));
  if (pq.status(made->connection_) != Libpq::kConnectionOk ||
      pq.setnonblocking(made->connection_, 1) != 0) {
    const std::string cause = OnOneLine(pq.error_message(made->connection_));
    return Fail(Code::kStorage, "cannot connect to the log ", address.shown, " (", cause, "); ",
                WayToConnect(cause));
  }
  pq.set_notice_processor(made->connection_, [](void*, const char*) {}, nullptr);
  return made;
}

Result<TripResults> ServerConnection::Run(std::span<const SqlStatement> statements,
                                          Millis patience) {
  if (pq_.enter_pipeline_mode(connection_) == 0) return Broken();
  for (const SqlStatement& statement : statements) {
    std::vector<const char*> values;
    values.reserve(statement.values.size());
    for (const std::string& value : statement.values) values.push_back(value.c_str());
    if (pq_.send_query_params(connection_, statement.sql.c_str(), static_cast<int>(values.size()),
                              nullptr, values.data(), nullptr, nullptr, 0) == 0) {
      return Broken();
    }
  }
  if (pq_.pipeline_sync(connection_) == 0) return Broken();
  TripResults results = TRY(Collect(/*pipeline=*/true, patience));
  if (pq_.exit_pipeline_mode(connection_) == 0) return Broken();
  return results;
}

Status ServerConnection::Script(const std::string& sql, Millis patience) {
  if (pq_.send_query(connection_, sql.c_str()) == 0) return Broken();
  TRY(Collect(/*pipeline=*/false, patience));
  return {};
}

Result<TripResults> ServerConnection::Collect(bool pipeline, Millis patience) {
  TripResults results;
  while (true) {
    TRY(AwaitResult(patience));
    Libpq::Res* const result = pq_.get_result(connection_);
    if (result == nullptr) {  // The end of one statement's results.
      if (pq_.status(connection_) != Libpq::kConnectionOk) return Broken();
      if (pipeline) continue;
      return results;
    }
    ResultRows rows(result);
    const int status = pq_.result_status(result);
    if (status == Libpq::kPipelineSync) return results;
    if (status != Libpq::kCommandOk && status != Libpq::kTuplesOk) {
      const char* const state = pq_.result_error_field(result, 'C');
      const char* const message = pq_.result_error_field(result, 'M');
      if (state == nullptr || message == nullptr) return Broken();
      failure_state_ = state;
      return Fail(Code::kStorage, "the log ", shown_, " cannot be used: ", OnOneLine(message));
    }
    results.push_back(std::move(rows));
  }
}

Status ServerConnection::AwaitResult(Millis patience) {
  while (true) {
    const int unsent = pq_.flush(connection_);
    if (unsent < 0) return Broken();
    if (pq_.is_busy(connection_) == 0) return {};
    const auto events = static_cast<std::int16_t>(unsent > 0 ? POLLIN | POLLOUT : POLLIN);
    pollfd socket{pq_.socket(connection_), events, 0};
    if (socket.fd < 0) return Broken();
    const auto ready = [&](Millis slice) {
      return ::poll(&socket, 1, static_cast<int>(slice.count())) > 0;
    };
    if (!haste_.Await(patience, ready)) {
      return Fail(Code::kStorage, "the server of the log ", shown_,
                  " does not answer; check it, and the network");
    }
    if (pq_.consume_input(connection_) == 0) return Broken();
  }
}

bool ServerConnection::Dropped() const {
  pollfd socket{pq_.socket(connection_), POLLIN, 0};
  return ::poll(&socket, 1, 0) != 0;
}

ServerAccess ServerConnection::Access() const {
  std::map<std::string, std::string> options = TakeOptions(pq_.conninfo(connection_));
  ServerAccess access;
  const auto add = [&](const fs::path& file) {
    std::error_code ignored;
    if (!file.empty()) access.files.push_back(fs::absolute(file, ignored));
  };
  const std::string hosts = Cat(options["host"], ",", pq_.host(connection_));
  for (const std::string_view text : Split(options["port"], ',')) {
    std::uint16_t port = 5432;
    std::from_chars(text.data(), text.data() + text.size(), port);
    if (!Contains(access.ports, port)) access.ports.push_back(port);
    for (const std::string_view host : Split(hosts, ',')) {
      if (host.starts_with('/')) add(Cat(host, "/.s.PGSQL.", port));
    }
  }
  add(options["passfile"]);
  add(options["sslkey"]);
  if (const char* const services = std::getenv("PGSERVICEFILE")) add(services);
  if (const char* const home = std::getenv("HOME"); home != nullptr && *home == '/') {
    for (const char* name : {".pgpass", ".pg_service.conf", ".postgresql"})
      add(fs::path(home) / name);
  }
  return access;
}

tl::unexpected<Error> ServerConnection::Broken() const {
  return Fail(Code::kStorage, "the connection to the log ", shown_, " was lost (",
              Split(pq_.error_message(connection_), '\n').front(),
              "); try again when the server is back");
}

}  // namespace paddock::postgres

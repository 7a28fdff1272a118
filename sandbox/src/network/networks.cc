#include "sandbox/src/network/networks.h"

#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <list>
#include <optional>

#include "events/src/base/fail.h"
#include "events/src/base/io.h"
#include "sandbox/src/network/dns_relay.h"
#include "sandbox/src/network/proxy.h"
#include "sandbox/src/network/slirp.h"

namespace paddock {
namespace {

constexpr size_t kMaxIdleNamespaces = 64;
constexpr size_t kMaxIdleOutbound = 8;  // Each of these keeps a process.
constexpr size_t kMaxResolverThreads = 8;

// A connection takes two descriptors, and at least half of the host's must be left to it.
Acceptor::Budget MakeConnectionBudget() {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::make_shared<size_t>(std::min<rlim_t>(descriptors.rlim_cur / 4, 2048));
}

}  // namespace

class Networks::Impl {
 public:
  using Done = std::function<void(Result<Lease>)>;

  Impl(boost::asio::io_context& io, LogSink log, bool use_namespaces, UpstreamRoutes upstream)
      : io_(io),
        log_(std::move(log)),
        maker_(io, 1),
        resolvers_(io, kMaxResolverThreads),
        proxies_{io, resolvers_, ResolveName, MakeConnectionBudget(), {}, std::move(upstream)} {
    if (!use_namespaces) forbidden_ = Error{Code::kSandboxUnavailable, "there are no namespaces"};
  }

  boost::asio::io_context& io() const { return io_; }

  void Acquire(const Confinement& confinement, const CredentialAccess& credentials,
               const Done& done) {
    const Network level = confinement.network;
    if (level == Network::kHost) return done(Lease());
    if (forbidden_ && level == Network::kOutbound) return done(Unavailable(level, *forbidden_));
    auto slirp = level == Network::kOutbound ? FindSlirp(confinement) : fs::path();
    if (!slirp) return done(Unavailable(level, slirp.error()));

    const Key key{confinement.scratch.native(), level == Network::kOutbound};
    Site& site = sites_[key];
    site.key = key;
    if (site.id == 0) site.id = ++sites_made_;
    site.slirp_program = *std::move(slirp);
    site.waiting.push_back({level, confinement.hosts, credentials, done});
    idle_.remove(&site);
    Advance(site);
  }

 private:
  using Key = std::pair<std::string, bool>;  // A scratch directory, and Site::routed.
  class SiteLease;

  struct Waiter {
    Network level = Network::kOff;
    std::vector<std::string> hosts;
    CredentialAccess credentials;
    Done done;
  };

  // A network of one session. A route would serve every process in it, but a proxy serves only the
  // call that has its password, so `off` and `allowlist` can share one.
  struct Site {
    bool routed() const { return key.second; }
    bool made() const { return space || port_set; }
    SocketMaker Sockets() const {
      if (!space) return HostSocket;
      return std::bind_front(&NetNamespace::Socket, &*space);
    }

    Key key;
    std::uint64_t id = 0;
    Offload::Ticket making;
    std::optional<NetNamespace> space;
    Fd port_set;  // In place of a namespace.
    fs::path slirp_program;
    std::unique_ptr<Slirp> slirp;
    std::list<DnsRelay> dns_relays;
    std::vector<Waiter> waiting;
    std::vector<SiteLease*> leases;
  };

  class SiteLease final : public NetworkLease {
   public:
    SiteLease(Impl& owner, Site& site, std::unique_ptr<Proxy> proxy)
        : owner_(owner), site_(site), proxy_(std::move(proxy)) {
      for (SiteLease* other : site.leases) {
        other->RunAlongside(*this);
        RunAlongside(*other);
      }
      site.leases.push_back(this);
    }

    ~SiteLease() override {
      proxy_.reset();
      std::erase(site_.leases, this);
      owner_.RestIfUnused(site_);
    }

    int user_namespace() const override { return site_.space ? site_.space->user() : -1; }
    int net_namespace() const override { return site_.space ? site_.space->net() : -1; }
    int port_set() const override { return site_.port_set.get(); }
    std::uint64_t id() const override { return site_.id; }

    std::map<std::string, std::string> Environment() const override {
      return proxy_ ? proxy_->Environment() : std::map<std::string, std::string>();
    }

    std::vector<Denial> Denials() const override {
      return proxy_ ? proxy_->policy().denials() : std::vector<Denial>();
    }

    void Describe(Execution& execution) const override {
      if (proxy_) proxy_->Describe(execution);
    }

    void RevokeCredential(const std::string& name) override {
      if (proxy_) proxy_->credentials().Revoke(name);
    }

    void WithdrawCredentials() override {
      if (proxy_) proxy_->credentials().Withdraw();
    }

   private:
    void RunAlongside(const SiteLease& other) {
      if (proxy_) proxy_->RunAlongside(other.proxy_.get());
    }

    Impl& owner_;
    Site& site_;
    std::unique_ptr<Proxy> proxy_;
  };

  static Result<Lease> Unavailable(Network level, const Error& cause) {
    return Fail(Code::kSandboxUnavailable, "the ", level,
                " network is unavailable: ", cause.message);
  }

  // Takes the next step towards serving those who wait, unless one is under way.
  void Advance(Site& site) {
    if (!site.made() && !site.making) {
      if (forbidden_) return DoWithoutNamespace(site, *forbidden_);
      FindNamespace(site);
    }
    if (!site.made()) return;
    if (!site.routed() || (site.slirp && site.slirp->ready())) {
      return Answer(site, {});
    }
    if (site.slirp) return;
    if (const Status started = StartSlirp(site); !started) Answer(site, started);
  }

  void FindNamespace(Site& site) {
    site.space = std::exchange(spare_, std::nullopt);
    if (!site.space) {
      site.making = maker_.Run(NetNamespace::Make, [this, &site](Result<NetNamespace> made) {
        site.making.reset();
        if (!made) return DoWithoutNamespace(site, NoNamespace(made.error()));
        site.space = *std::move(made);
        Advance(site);
      });
    }
    // From the second on, one is made ahead of need. A one-shot program never pays for that.
    if (!std::exchange(needed_before_, true) || making_spare_) return;
    making_spare_ = maker_.Run(NetNamespace::Make, [this](Result<NetNamespace> made) {
      making_spare_.reset();
      if (made) spare_ = *std::move(made);
    });
  }

  void DoWithoutNamespace(Site& site, const Error& cause) {
    if (!site.routed()) site.port_set.Reset(::epoll_create1(EPOLL_CLOEXEC));
    Answer(site, site.port_set ? Status() : tl::unexpected(cause));
  }

  Error NoNamespace(Error cause) {
    if (cause.code == Code::kSandboxUnavailable) forbidden_ = cause;
    if (log_) log_(Severity::kInfo, cause.message);
    return cause;
  }

  Status StartSlirp(Site& site) {
    RelayDns(site);
    const auto observe = [this, &site](const Status& status) {
      if (!status) {
        if (log_) log_(Severity::kWarning, status.error().message);
        site.slirp.reset();  // The next call starts another, in the same namespace.
      }
      if (!site.waiting.empty()) Answer(site, status);
    };
    site.slirp = TRY(Slirp::Start(io_, site.slirp_program, *site.space, observe));
    return {};
  }

  void RelayDns(Site& site) {
    if (!site.dns_relays.empty()) return;
    const std::string configuration = ReadFile("/etc/resolv.conf", 1 << 20).value_or("");
    for (const Destination& resolver : LoopbackResolvers(configuration)) {
      auto datagrams = ListenAt(site.Sockets(), SOCK_DGRAM, resolver);
      auto listener = ListenAt(site.Sockets(), SOCK_STREAM, resolver);
      if (datagrams && listener) {
        site.dns_relays.emplace_back(io_, *std::move(datagrams), *std::move(listener), resolver,
                                     proxies_.budget);
      } else if (log_) {
        log_(Severity::kWarning, Cat("commands cannot use the resolver at ", resolver.Text(), ": ",
                                     (datagrams ? listener : datagrams).error().message));
      }
    }
  }

  Result<Lease> Grant(Site& site, Waiter& waiter) {
    const Network level = waiter.level;
    std::unique_ptr<Proxy> proxy;
    if (level == Network::kAllowlist) {
      auto listener = ListenAt(site.Sockets(), SOCK_STREAM, {.host = "127.0.0.1"});
      if (!listener) return Unavailable(level, listener.error());
      std::optional<SessionPorts> ports;
      if (site.port_set && !ports.emplace(site.port_set.get()).Add(listener->get())) {
        return FailErrno(Code::kSandboxUnavailable, "cannot open the proxy to the session");
      }
      proxy =
          std::make_unique<Proxy>(proxies_, *std::move(listener), site.Sockets(),
                                  std::move(waiter.hosts), ports, std::move(waiter.credentials));
    }
    return std::make_unique<SiteLease>(*this, site, std::move(proxy));
  }

  // The site may be gone afterwards, since a callback can drop its lease at once.
  void Answer(Site& site, const Status& status) {
    std::vector<std::pair<Done, Result<Lease>>> answers;
    for (Waiter& waiter : std::exchange(site.waiting, {})) {
      answers.emplace_back(std::move(waiter.done), status
                                                       ? Grant(site, waiter)
                                                       : Unavailable(waiter.level, status.error()));
    }
    RestIfUnused(site);
    for (auto& [done, lease] : answers) done(std::move(lease));
  }

  void RestIfUnused(Site& site) {
    if (!site.leases.empty() || !site.waiting.empty()) return;
    if (!site.made()) return Drop(site);
    idle_.push_back(&site);
    const auto outbound = [](const Site* idle) { return idle->routed(); };
    if (std::cmp_greater(std::ranges::count_if(idle_, outbound), kMaxIdleOutbound)) {
      Drop(**std::ranges::find_if(idle_, outbound));
    } else if (idle_.size() > kMaxIdleNamespaces) {
      Drop(*idle_.front());
    }
  }

  void Drop(Site& site) {
    if (site.slirp) {
      const auto slirp = stopping_.insert(stopping_.end(), std::move(site.slirp));
      (*slirp)->Stop([this, slirp] { stopping_.erase(slirp); });
    }
    idle_.remove(&site);
    sites_.erase(sites_.find(site.key));
  }

  boost::asio::io_context& io_;
  LogSink log_;
  Offload maker_;
  Offload resolvers_;
  ProxyContext proxies_;
  std::optional<Error> forbidden_;  // Why this machine gives no namespaces.
  bool needed_before_ = false;
  std::uint64_t sites_made_ = 0;
  std::optional<NetNamespace> spare_;
  Offload::Ticket making_spare_;
  std::map<Key, Site> sites_;
  std::list<Site*> idle_;  // Longest unused first.
  std::list<std::unique_ptr<Slirp>> stopping_;
};

Networks::Networks(boost::asio::io_context& io, LogSink log, bool use_namespaces,
                   UpstreamRoutes upstream)
    : impl_(std::make_shared<Impl>(io, std::move(log), use_namespaces, std::move(upstream))) {}

Networks::~Networks() = default;

void Networks::Acquire(const Confinement& confinement, std::function<void(Result<Lease>)> done,
                       CredentialAccess credentials) {
  PostTo(impl_->io(), [weak = std::weak_ptr(impl_), confinement, done = std::move(done),
                       credentials = std::move(credentials)] {
    if (const auto impl = weak.lock()) impl->Acquire(confinement, credentials, done);
  });
}

}  // namespace paddock

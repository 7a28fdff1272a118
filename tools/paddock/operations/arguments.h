#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <paddock/result.h>
#include <paddock/session.h>

namespace paddock::cli {

// The values that a command line or a request gave for an operation's parameters, by name. Each
// has its parameter's type, and none that is required is missing. One that was not given reads as
// empty.
class Arguments {
 public:
  using Value = std::variant<std::string, std::int64_t, bool, std::vector<std::string>, Labels,
                             std::vector<HostEvent>>;

  void Set(std::string_view name, Value value) { values_[name] = std::move(value); }
  void Erase(std::string_view name) { values_.erase(name); }
  bool Has(std::string_view name) const { return values_.contains(name); }

  template <typename T>
  std::optional<T> Find(std::string_view name) const {
    const auto found = values_.find(name);
    return found == values_.end() ? std::optional<T>() : std::get<T>(found->second);
  }

  template <typename T>
  T Get(std::string_view name) const {
    return Find<T>(name).value_or(T());
  }

  std::string String(std::string_view name) const { return Get<std::string>(name); }
  bool Flag(std::string_view name) const { return Get<bool>(name); }
  std::optional<std::int64_t> Integer(std::string_view name) const {
    return Find<std::int64_t>(name);
  }

  // Fails with the valid choices.
  template <NamedEnum Enum>
  [[nodiscard]] Result<std::optional<Enum>> Choice(std::string_view name) const {
    if (!Has(name)) return std::nullopt;
    return Parse<Enum>(String(name));
  }

  // Who is logged as making a change. Every operation takes it.
  std::string by() const { return String("by"); }

 private:
  std::map<std::string_view, Value> values_;  // The names are the table's, and so are literals.
};

}  // namespace paddock::cli

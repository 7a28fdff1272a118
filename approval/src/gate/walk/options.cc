#include "approval/src/gate/walk/options.h"

#include <algorithm>
#include <bitset>

#include "events/src/base/word_list.h"

namespace paddock::gate {

Options::Options(Args args, std::string_view valued, Order order) : order_(order), rest_(args) {
  while (!rest_.empty()) {
    const std::string& text = rest_.front().text;
    if (text == "--") {
      TakeNext();
      break;
    }
    if (text.starts_with("--")) {
      ReadLong(valued);
    } else if (text.starts_with('-') && text.size() > 1) {
      ReadCluster(valued);
    } else if (order == Order::kAnywhere) {
      operands_.push_back(TakeNext());
    } else {
      break;
    }
  }
  if (order == Order::kAnywhere) operands_.insert(operands_.end(), rest_.begin(), rest_.end());
}

bool Options::Has(std::string_view options) const {
  return std::ranges::any_of(options_, [&](const Option& option) { return option.IsIn(options); });
}

std::vector<Arg> Options::Values(std::string_view options) const {
  std::vector<Arg> values;
  for (const Option& option : options_) {
    if (option.IsIn(options)) values.push_back(option.value);
  }
  return values;
}

std::string_view Options::Operand(size_t index) const {
  return index < operands().size() ? operands()[index].text : std::string_view();
}

bool Options::Option::IsIn(std::string_view options) const {
  return StartsWordInList(name, options, whole);
}

void Options::ReadLong(std::string_view valued) {
  const Arg arg = TakeNext();
  const size_t equals = arg.text.find('=');
  Option option{.name = arg.text.substr(0, equals)};
  option.whole = option.name == "--" || InList(option.name, valued);
  if (equals != std::string::npos) {
    option.value = arg.From(equals + 1);
  } else if (option.IsIn(valued)) {
    option.value = TakeNext();
  }
  options_.push_back(std::move(option));
}

void Options::ReadCluster(std::string_view valued) {
  const Arg arg = TakeNext();
  std::bitset<256> seen;
  for (size_t at = 1; at < std::min(arg.text.size(), arg.known); ++at) {
    const auto letter = static_cast<unsigned char>(arg.text[at]);
    if (seen[letter]) continue;
    seen[letter] = true;
    Option& option = options_.emplace_back(Option{.name = {'-', arg.text[at]}, .whole = true});
    const bool required = InList(option.name, valued);
    if (required || InList(option.name + '?', valued)) {
      option.value = required && at + 1 == arg.text.size() ? TakeNext() : arg.From(at + 1);
      return;
    }
  }
}

Arg Options::TakeNext() {
  if (rest_.empty()) return {};
  const Arg& next = rest_.front();
  rest_ = rest_.subspan(1);
  return next;
}

}  // namespace paddock::gate

// Reads arguments the way getopt_long does.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "approval/src/gate/walk/arg.h"

namespace paddock::gate {

// Lists of options are word lists such as "-o --output". A long option also matches when it is
// abbreviated, and a short one in a cluster.
class Options {
 public:
  enum class Order { kAnywhere, kBeforeOperands };

  // `valued` lists the options that take a value. "-i?" takes one only if it is attached.
  Options(Args args, std::string_view valued, Order order = Order::kAnywhere);

  bool Has(std::string_view options) const;
  std::vector<Arg> Values(std::string_view options) const;
  Args operands() const { return order_ == Order::kAnywhere ? Args(operands_) : rest_; }
  // Empty if there are not that many.
  std::string_view Operand(std::size_t index) const;

 private:
  struct Option {
    bool IsIn(std::string_view options) const;

    std::string name;
    bool whole = false;  // The name is known to be no abbreviation.
    Arg value;
  };

  // Each reads the front of `rest_`, and the value after it if there is one.
  void ReadLong(std::string_view valued);
  void ReadCluster(std::string_view valued);
  Arg TakeNext();

  Order order_;
  Args rest_;
  std::vector<Option> options_;
  std::vector<Arg> operands_;
};

}  // namespace paddock::gate

// Puts one ask to a chain of answerers.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <paddock/approval.h>

namespace paddock {

struct Answer {
  Outcome outcome = Outcome::kUnavailable;
  std::string by;
  std::optional<std::string> reason;
};

struct Consultation {
  std::vector<std::function<void(Reply)>> answerers;
  // Runs a task on a thread where the host's code may block.
  std::function<void(std::function<void()>)> post;
  // Called at most once, on whichever thread answered: with the first answer, or with none if all
  // passed. An answerer that throws gives Outcome::kUnavailable.
  std::function<void(std::optional<Answer>)> conclude;
};

void Consult(Consultation consultation);

}  // namespace paddock

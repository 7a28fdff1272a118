#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace paddock::cli {

// Gathers the responses to JSON-RPC batches, each of which is answered with one array. Thread-safe.
class Batches {
 public:
  // Starts one whose requests have these ids, as JSON text.
  void Expect(const std::vector<std::string>& ids) {
    const auto batch = std::make_shared<Batch>(Batch{.awaited = ids.size()});
    const std::scoped_lock lock(mutex_);
    for (const std::string& id : ids) by_id_.emplace(id, batch);
  }

  // Takes the response to a request, which is empty if it is to have none. Absent if no batch
  // awaits it. Otherwise the array to send, or else nothing as yet or at all. `keep` gives what to
  // hold meanwhile.
  std::optional<std::string> Add(const std::string& id, const std::string& response,
                                 const auto& keep) {
    const std::scoped_lock lock(mutex_);
    const auto entry = by_id_.extract(id);
    if (!entry) return std::nullopt;
    Batch& batch = *entry.mapped();
    if (!response.empty()) {
      batch.responses.append(batch.responses.empty() ? "" : ",").append(response);
      batch.kept.push_back(keep());
    }
    return --batch.awaited > 0 || batch.responses.empty() ? "" : "[" + batch.responses + "]";
  }

 private:
  struct Batch {
    std::size_t awaited = 0;
    std::string responses;  // With commas between them.
    std::vector<std::shared_ptr<void>> kept;
  };

  std::mutex mutex_;
  std::multimap<std::string, std::shared_ptr<Batch>> by_id_;
};

}  // namespace paddock::cli

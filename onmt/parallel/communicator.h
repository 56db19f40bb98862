#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "onmt/parallel/process_group.h"
#include "onmt/tensor/backend.h"

namespace onmt {

// Training's collective operations over its workers. Every worker must make the same calls in the
// same order. Default-constructed, it is a worker on its own.
class Communicator {
 public:
  Communicator() = default;
  Communicator(ProcessGroup& group, std::unique_ptr<Reducer> reducer)
      : group_(&group), reducer_(std::move(reducer)), place_(group.place()) {}

  const ProcessGroup::Place& place() const { return place_; }
  Index rank() const { return place_.rank; }
  Index size() const { return place_.size; }
  // Only the leader writes files.
  bool is_leader() const { return rank() == 0; }
  // Whether an item falls to this worker, in a list that is split round-robin.
  bool owns(Index item) const { return item % size() == rank(); }

  // All-gather: returns what each worker passed, by rank.
  std::vector<std::string> gather(std::string_view own);
  // Sums the values over all workers, in the order of their ranks.
  void sum(std::span<double> values);
  void barrier() { gather(""); }

  // Sums a tensor without gaps over all workers, in place, while the back end goes on.
  void start_sum(Floats tensor);
  // Calls to the back end after this see the sums.
  void finish_sums();

 private:
  ProcessGroup* group_ = nullptr;
  std::unique_ptr<Reducer> reducer_;
  ProcessGroup::Place place_;
};

}  // namespace onmt

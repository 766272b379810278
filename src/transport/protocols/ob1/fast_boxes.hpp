#pragma once

#include <coroutine>
#include <list>
#include <vector>

#include "transport/message.hpp"
#include "transport/pairs.hpp"

namespace mpiemu::transport::ob1 {

// A ring in shared memory from one sender to one receiver. Entries leave it when the receiver polls.
class FastBox {
 public:
  // Awaited, it takes room in the ring after all that asked earlier, and says whether it had to wait.
  struct [[nodiscard]] Room {
    FastBox* box;
    Bytes size;
    std::coroutine_handle<> waiting;

    bool await_ready() const { return box->waiting_.empty() && box->take(size); }
    void await_suspend(std::coroutine_handle<> journey) {
      waiting = journey;
      box->waiting_.push_back(this);
    }
    bool await_resume() const { return static_cast<bool>(waiting); }
  };

  static constexpr Bytes alignment = 32;
  static constexpr Bytes entry_for(Bytes contents) { return (8 + contents + alignment - 1) / alignment * alignment; }

  Room room_for(Bytes entry) { return {this, entry}; }
  void give_back(Bytes entry) {
    free_ += entry;
    while (!waiting_.empty() && take(waiting_.front()->size)) {
      const std::coroutine_handle<> journey = waiting_.front()->waiting;
      waiting_.pop_front();
      journey.resume();
    }
  }

 private:
  friend class FastBoxes;

  bool take(Bytes entry) {
    if (entry > free_) return false;
    free_ -= entry;
    return true;
  }

  Count sends_ = 0;
  bool exists_ = false;
  Bytes free_ = 0;
  std::list<Room*> waiting_;
};

// A sender makes a box for a peer after a number of sends to it, while it has boxes left.
class FastBoxes {
 public:
  struct Limits {
    Count threshold = 0;
    Count most = 0;
    Bytes size = 0;
  };

  FastBoxes(const Limits& limits, int ranks) : limits_(limits), made_(ranks) {}

  // A quarter of the ring.
  Bytes largest_contents() const { return limits_.size / 4; }

  // Counts a send, and gives the box that it goes through, or null if it takes the FIFO.
  FastBox* box_for(const Message& m) {
    FastBox& box = boxes_(m.source, m.destination);
    if (box.exists_) return &box;
    if (++box.sends_ == limits_.threshold && made_[m.source] < limits_.most) {
      ++made_[m.source];
      box.exists_ = true;
      box.free_ = limits_.size - FastBox::alignment;
    }
    return nullptr;
  }

 private:
  Limits limits_;
  std::vector<Count> made_;  // by sender
  Pairs<FastBox> boxes_;
};

}  // namespace mpiemu::transport::ob1

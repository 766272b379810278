#pragma once

#include <deque>
#include <map>
#include <memory>

#include "port/commands.hpp"

namespace mpiemu::services {

class Access;
struct WatchedMemory;

// One rank's part of a window.
struct WindowPart {
  port::Expose memory;
  std::map<int, std::deque<Access*>> under_way;  // by origin, oldest first
  std::deque<Access*> awaiting_lock;
  std::shared_ptr<WatchedMemory> watched;
  int lock_holders = 0;
  bool is_locked_exclusively = false;
};

}  // namespace mpiemu::services

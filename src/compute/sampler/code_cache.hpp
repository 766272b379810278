#pragma once

#include <unordered_map>

#include "compute/sampler/own_memory.hpp"
#include "compute/sampler/translator.hpp"

namespace mpiemu::compute::sampler {

// The blocks that have been translated in one way, in memory near the modules that they come from.
class CodeCache {
 public:
  explicit CodeCache(const Translation& how);
  CodeCache(const CodeCache&) = delete;
  CodeCache& operator=(const CodeCache&) = delete;
  ~CodeCache();

  const std::byte* const* lookup() const { return lookup_.data(); }

  // Where the program goes on, or null if only its own code can. Unless the target is a system call, the exit leads
  // straight there from now on.
  const std::byte* follow(const Exit& exit);

 private:
  struct Zone {
    std::byte* start;
    Room room;
  };

  std::optional<Block> translate_block(Address start);
  Room* room_near(Address first, Address last);

  Translation how_;
  Pool pool_;
  std::pmr::vector<Zone> zones_{&pool_};
  std::pmr::unordered_map<Address, std::optional<Block>> blocks_{&pool_};
  std::pmr::vector<const std::byte*> lookup_;
};

}  // namespace mpiemu::compute::sampler

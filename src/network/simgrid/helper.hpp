#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "network/simgrid/channel.hpp"
#include "platform/platform.hpp"

namespace mpiemu::network {

// A platform as SimGrid is to read it.
struct SimGridInput {
  std::string path;  // or what messages call it
  std::string text;  // empty for a library
  std::vector<std::string> profile_folders;

  // Throws Error.
  static SimGridInput of(const platform::SimGridFile& file);
  bool operator==(const SimGridInput&) const = default;
};

// A running mpiemu-simgrid. It is a process of its own because SimGrid takes one platform in a process's life, and
// aborts on many mistakes.
class Helper {
 public:
  // The settings are KEY:VALUE. Throws Error.
  Helper(const SimGridInput& input, const std::string& role, const std::vector<std::string>& settings = {});
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper();

  // A forked copy of the simulator must not talk to its parent's.
  bool is_ours() const;
  Channel& channel() { return channel_; }
  // Why the channel has closed.
  Error failure() const;

 private:
  // Takes over a new descriptor, and moves it clear of the numbers that the helper is given.
  class Descriptor {
   public:
    explicit Descriptor(int fresh);
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    int number() const { return number_; }

   private:
    int number_;
  };

  std::string path_;
  std::array<int, 2> ends_;
  Descriptor socket_{ends_[0]};
  Descriptor complaints_;
  Channel channel_{socket_.number()};
  pid_t parent_;
  pid_t process_ = 0;
};

}  // namespace mpiemu::network

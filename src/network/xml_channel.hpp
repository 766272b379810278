#pragma once

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "network/links.hpp"

namespace mpiemu::network {

// What mpiemu-xml-reader says of a platform. It sends, in this order:
//   hosts  their number, then for each its name, cores and flops
//   links  their number, then for each its name, Rate, latency and whether it is shared
//   star   whether it is one; if so, for each host its links up to the centre and its links down from there
// Unless it is a star, it then answers each RouteQuestion with the links and the distance of each route asked for.
struct RouteQuestion {
  int from;
  int first_to;
  int count;
};

// Values as their bytes, over a socket between two programs of the same build.
class XmlChannel {
 public:
  struct Closed {};

  explicit XmlChannel(int socket) : socket_(socket) {}

  template <typename... Values>
  void put(const Values&... values) {
    (put_one(values), ...);
  }

  // Throws Closed.
  void flush() {
    for (std::size_t done = 0; done < outgoing_.size();) {
      done += progress(send(socket_, outgoing_.data() + done, outgoing_.size() - done, MSG_NOSIGNAL));
    }
    outgoing_.clear();
  }

  // Throws Closed.
  template <typename... Values>
  void get(Values&... values) {
    (get_one(values), ...);
  }

 private:
  template <typename Value>
  void put_one(const Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      outgoing_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      put_one(value.size());
      outgoing_.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof value[0]);
    }
  }

  template <typename Value>
  void get_one(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      get_bytes(&value, sizeof value);
    } else {
      std::size_t size = 0;
      get_one(size);
      value.resize(size);
      get_bytes(value.data(), size * sizeof value[0]);
    }
  }

  void get_bytes(void* destination, std::size_t size) {
    while (incoming_.size() - consumed_ < size) {
      std::array<char, 1 << 14> chunk;
      incoming_.erase(0, std::exchange(consumed_, 0));
      incoming_.append(chunk.data(), progress(recv(socket_, chunk.data(), chunk.size(), 0)));
    }
    consumed_ += incoming_.copy(static_cast<char*>(destination), size, consumed_);
  }

  static std::size_t progress(ssize_t result) {
    if (result > 0) return result;
    if (result < 0 && errno == EINTR) return 0;
    throw Closed{};
  }

  int socket_;
  std::string outgoing_;
  std::string incoming_;
  std::size_t consumed_ = 0;
};

// The reader finds the platform's text on standard input, its socket here, and writes any complaint to standard error.
inline constexpr int xml_reader_socket = 3;
inline constexpr const char* xml_reader_input = "/dev/stdin";

}  // namespace mpiemu::network

#pragma once

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace mpiemu::network {

// Values as their bytes, over a socket between two programs of the same build.
class Channel {
 public:
  struct Closed {};

  explicit Channel(int socket) : socket_(socket) {}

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
  template <typename Value>
  Value take() {
    Value value{};
    get_one(value);
    return value;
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

// The program mpiemu-simgrid finds an XML platform's text on standard input and its socket here, and writes any
// complaint to standard error.
inline constexpr int helper_socket = 3;
inline constexpr const char* helper_input = "/dev/stdin";

}  // namespace mpiemu::network

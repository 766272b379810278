#include "host/process/channel.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "base/error.hpp"

namespace mpiemu::host::process {
namespace {

// Unlike kill(), this also knows a process that has ended and is yet to be waited for.
bool has_ended(int process) {
  char byte = 0;
  const iovec ours{&byte, 1};
  const iovec theirs{nullptr, 1};
  return process > 0 && process_vm_readv(process, &ours, 1, &theirs, 1, 0) < 0 && errno == ESRCH;
}

std::optional<ucred> peer_of(int socket) {
  ucred peer{};
  socklen_t length = sizeof peer;
  return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 ? std::optional(peer) : std::nullopt;
}

}  // namespace

// A longer frame crosses in pieces.
struct Channel::Window {
  std::atomic<End> turn;
  Frame frame;
  std::size_t size;  // of the whole frame
  std::array<std::byte, 1 << 16> piece;
};

Channel::Channel(End end, int peer, int memory) : end_(end), peer_(peer) {
  void* const window = ftruncate(memory, sizeof(Window)) != 0
                           ? MAP_FAILED
                           : mmap(nullptr, sizeof(Window), PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
  if (window == MAP_FAILED) throw Error("cannot share memory with a rank's process: {}", std::strerror(errno));
  window_.reset(static_cast<Window*>(window), [](Window* mapped) { munmap(mapped, sizeof(Window)); });
}

bool Channel::has_turn() const { return window_->turn == end_; }

void Channel::pass_turn() {
  window_->turn = end_ == End::rank ? End::simulator : End::rank;
  syscall(SYS_futex, &window_->turn, FUTEX_WAKE, 1);
}

// Thousands of ranks may wait, and they die with the launcher anyway, so they rarely look for it.
bool Channel::await_turn() {
  const timespec between_looks = end_ == End::rank ? timespec{10, 0} : timespec{0, 20'000'000};
  for (End turn{}; (turn = window_->turn) != end_;) {
    if (is_alone_) return false;
    if (syscall(SYS_futex, &window_->turn, FUTEX_WAIT, turn, &between_looks) == 0 || errno == EAGAIN) continue;
    is_alone_ = has_ended(peer_);
  }
  return true;
}

void Channel::send(Frame frame, std::span<const std::byte> bytes) {
  window_->frame = frame;
  window_->size = bytes.size();
  do {
    const std::size_t length = std::min(bytes.size(), window_->piece.size());
    std::ranges::copy(bytes.first(length), window_->piece.begin());
    bytes = bytes.subspan(length);
    pass_turn();
  } while (!bytes.empty() && await_turn());
}

std::optional<Frame> Channel::receive(std::vector<std::byte>& bytes) {
  bytes.clear();
  for (; await_turn(); pass_turn()) {
    const std::size_t length = std::min(window_->size - bytes.size(), window_->piece.size());
    bytes.insert(bytes.end(), window_->piece.begin(), window_->piece.begin() + length);
    if (bytes.size() == window_->size) return window_->frame;
  }
  return std::nullopt;
}

std::optional<Channel> connect(const std::string& name, int rank, std::string_view reason) {
  const int descriptor = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  sockaddr_un address{AF_UNIX};
  const auto length = static_cast<socklen_t>(sizeof address.sun_family + 1 +
                                             name.copy(address.sun_path + 1, sizeof address.sun_path - 1));
  if (TEMP_FAILURE_RETRY(::connect(descriptor, reinterpret_cast<sockaddr*>(&address), length)) != 0)
    return std::nullopt;
  Hello hello{.rank = rank, .memory = memfd_create("mpiemu-rank", MFD_CLOEXEC)};
  reason.copy(hello.reason.data(), hello.reason.size() - 1);
  Channel channel(Channel::End::rank, peer_of(descriptor).value_or(ucred{}).pid, hello.memory);
  const bool has_joined = send(descriptor, &hello, sizeof hello, MSG_NOSIGNAL) > 0 && channel.await_turn();
  close(descriptor);
  close(hello.memory);
  return has_joined ? std::optional(channel) : std::nullopt;
}

// Bound to no name, a socket gets one from the kernel.
Listener::Listener() : socket_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
  sockaddr_un address{AF_UNIX};
  socklen_t length = sizeof address;
  auto* const place = reinterpret_cast<sockaddr*>(&address);
  if (bind(socket_, place, sizeof address.sun_family) != 0 || listen(socket_, SOMAXCONN) != 0 ||
      getsockname(socket_, place, &length) != 0) {
    throw Error("cannot open a socket for the ranks: {}", std::strerror(errno));
  }
  name_.assign(address.sun_path + 1, length - sizeof address.sun_family - 1);
}

void Listener::close() {
  if (socket_ >= 0) ::close(std::exchange(socket_, -1));
}

std::optional<Channel> Listener::accept(Hello& hello) const {
  const auto descriptor = static_cast<int>(TEMP_FAILURE_RETRY(accept4(socket_, nullptr, nullptr, SOCK_CLOEXEC)));
  if (descriptor < 0) throw Error("cannot connect to a rank's process: {}", std::strerror(errno));
  const std::optional<ucred> caller = peer_of(descriptor);
  const bool is_ours = caller && caller->uid == geteuid() &&
                       TEMP_FAILURE_RETRY(recv(descriptor, &hello, sizeof hello, 0)) == sizeof hello;
  ::close(descriptor);
  if (!is_ours) return std::nullopt;
  hello.process = caller->pid;  // its own number may be that of another namespace
  const int memory = open(fmt::format("/proc/{}/fd/{}", hello.process, hello.memory).c_str(), O_RDWR | O_CLOEXEC);
  if (memory < 0) throw Error("cannot reach the memory of rank {}: {}", hello.rank, std::strerror(errno));
  const Channel channel(Channel::End::simulator, hello.process, memory);
  ::close(memory);
  return channel;
}

}  // namespace mpiemu::host::process

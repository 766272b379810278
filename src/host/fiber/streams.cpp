#include "host/fiber/streams.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace mpiemu::host::fiber {
namespace {

constexpr std::size_t longest_line = 16 << 20;

std::array<std::FILE*, 4> shared{};  // input, output, error, null
int write_error = 0;

void write_out(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const long written = syscall(SYS_write, descriptor, text.data(), text.size());
    pollfd writable{descriptor, POLLOUT};
    if (written < 0 && errno == EAGAIN) poll(&writable, 1, -1);
    if (written < 0 && errno != EAGAIN && errno != EINTR) {
      // Output that was closed is not wanted.
      if (errno != EBADF) write_error = errno;
      return;
    }
    text.remove_prefix(std::max(written, 0L));
  }
}

ssize_t write_stream(void* descriptor, const char* data, std::size_t size) {
  print(static_cast<int>(reinterpret_cast<Address>(descriptor)), {data, size});
  return static_cast<ssize_t>(size);
}

// A prompt must show before its answer is awaited.
ssize_t read_input(void* /*descriptor*/, char* data, std::size_t size) {
  if (running != nullptr && isatty(STDIN_FILENO) != 0) {
    hand_in_output();
    finish_lines(*running, false);
  }
  return syscall(SYS_read, STDIN_FILENO, data, size);
}

int seek_input(void* /*descriptor*/, off64_t* offset, int whence) {
  *offset = lseek(STDIN_FILENO, *offset, whence);
  return *offset < 0 ? -1 : 0;
}

std::FILE* open_stream(int descriptor, const char* mode, int buffering) {
  std::FILE* const stream =
      fopencookie(reinterpret_cast<void*>(descriptor), mode, {read_input, write_stream, seek_input});
  stream->_fileno = descriptor;  // for fileno() and isatty()
  std::setvbuf(stream, nullptr, buffering, BUFSIZ);
  return stream;
}

}  // namespace

void open_streams() {
  std::fflush(nullptr);
  shared = {open_stream(STDIN_FILENO, "r", _IOFBF), open_stream(STDOUT_FILENO, "w", _IOLBF),
            open_stream(STDERR_FILENO, "w", _IONBF), std::fopen("/dev/null", "r+e")};
  stdin = shared[0];
  stdout = shared[1];
  stderr = shared[2];
}

std::FILE* null_stream() { return shared[3]; }

int stream_error() { return write_error; }

bool is_shared_stream(const std::FILE* stream) { return std::ranges::find(shared, stream) != shared.end(); }

void hand_in_output() {
  std::FILE* const output = shared[1];
  if (output->_IO_write_ptr != output->_IO_write_base) std::fflush(output);
}

void print(int descriptor, std::string_view text) {
  if (running == nullptr) return write_out(descriptor, text);
  const bool is_alone = running->port->identity().size == 1;
  if (!running->hidden_state && (is_alone || text.ends_with('\n'))) return write_out(descriptor, text);

  std::string& line = running->hidden().unfinished_lines[descriptor - 1];
  const std::size_t whole = is_alone || line.size() > longest_line ? text.size() : text.rfind('\n') + 1;
  if (whole > 0) {
    write_out(running->hidden().descriptors[descriptor - 1], line.append(text.substr(0, whole)));
    line.clear();
  }
  line.append(text.substr(whole));
}

void finish_lines(RankProcess& rank, bool add_line_feed) {
  for (std::size_t stream = 0; rank.hidden_state && stream < 2; ++stream) {
    std::string& line = rank.hidden_state->unfinished_lines[stream];
    const int descriptor = rank.hidden_state->descriptors[stream];
    write_out(descriptor, line);
    if (add_line_feed && !line.empty() && descriptor <= STDERR_FILENO) write_out(descriptor, "\n");
    line.clear();
  }
}

}  // namespace mpiemu::host::fiber

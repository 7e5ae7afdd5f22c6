// What a GPU's driver does for a kernel: printf, malloc and the clock.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

namespace {

// Reads the values of a printf, which lie one after another, each aligned to its size.
class Values {
 public:
  explicit Values(const char* start) : start(start) {}

  template <class T> T next() {
    offset += -offset % sizeof(T);
    T value;
    memcpy(&value, start + offset, sizeof(T));
    offset += sizeof(T);
    count++;
    return value;
  }

  int count = 0;

 private:
  const char* start;
  size_t offset = 0;
};

// `conversion` is all that follows a percent sign, up to its letter.
void print_value(const char* conversion, size_t length, Values& values) {
  char format[64] = "%";
  size_t used = 1;
  bool is_wide = false;
  for (size_t index = 0; index < length && used < sizeof format - 16; index++) {
    char letter = conversion[index];
    is_wide |= strchr("ljzt", letter) != nullptr;
    if (letter == '*') {
      int number = values.next<int>();
      bool is_no_precision = number < 0 && format[used - 1] == '.';
      if (is_no_precision) format[--used] = 0;
      else used += snprintf(format + used, 16, "%d", number);
    } else if (letter != 'L') {  // a long double is a double on a GPU
      format[used++] = letter;
    }
  }
  char letter = conversion[length - 1];
  if (strchr("aAeEfFgG", letter)) printf(format, values.next<double>());
  else if (strchr("sp", letter)) printf(format, values.next<void*>());
  else if (!strchr("cdiouxX", letter)) printf("%s", letter == '%' ? "%" : format);
  else if (is_wide) printf(format, values.next<long long>());
  else printf(format, values.next<int>());
}

}  // namespace

// As CUDA's printf does, it gives the number of values that it has read.
extern "C" int gpu_build_print(const char* format, const char* packed) {
  if (!format) return -1;
  Values values(packed);
  flockfile(stdout);
  while (*format) {
    size_t plain = strcspn(format, "%");
    fwrite(format, 1, plain, stdout);
    format += plain;
    if (!*format) break;
    format++;
    size_t length = strspn(format, "#0- +.*123456789hlLjzt");
    if (!format[length]) break;
    print_value(format, length + 1, values);
    format += length + 1;
  }
  fflush(stdout);
  funlockfile(stdout);
  return values.count;
}

extern "C" long long gpu_build_clock() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000LL + now.tv_nsec;
}

extern "C" void* gpu_build_allocate(size_t size) { return malloc(size); }
extern "C" void gpu_build_release(void* memory) { free(memory); }

"""The client of host calls, compiled for threads of the host."""

from support import fake, projects

HARNESS = """
#include "calls.cu"

struct Work { int kind, first, step, n; void* data; long long* out; };

static void* work(void* raw) {
  const Work& w = *(Work*)raw;
  if (w.kind == 0) for (int i = w.first; i < w.n; i += w.step) call_divergently(i, (int*)w.data);
  if (w.kind == 1) send_everything((char*)w.data, w.n, w.out);
  if (w.kind == 2) for (int i = 0; i < 10000000; ++i) tick();
  if (w.kind == 3) gpu::exit(w.n);
  return nullptr;
}

extern "C" void run(unsigned char* shared, int count, int kind, int n, void* data, long long* out) {
  gpu_build_rpc = {shared};
  Work works[64];
  pthread_t threads[64];
  for (int i = 0; i < count; ++i) works[i] = {kind, i, count, n, data, out};
  for (int i = 0; i < count; ++i) pthread_create(&threads[i], nullptr, work, &works[i]);
  for (int i = 0; i < count; ++i) pthread_join(threads[i], nullptr);
}
"""


def library(once, system=fake.OWN_SYSTEM):
    def fill(out):
        command = ["x86_64-w64-mingw32-g++", "-static"] if system == "windows" else ["g++"]
        command += ["-std=c++17", "-O2", "-shared", "-fPIC", "-pthread", "-DGPU_BUILD_RPC"]
        command += [
            f"-I{projects.SELFTEST_KERNELS}",
            f"-I{projects.ROOT / 'templates/device/include'}",
        ]
        projects.run(*command, "-xc++", "-", "-o", out / "harness.so", input=HARNESS)

    return once(f"harness-{system}", fill) / "harness.so"

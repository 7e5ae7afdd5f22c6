// Which threads an atomic or a pipeline of libcu++ is shared among.
#pragma once

namespace cuda {

// Where libcu++ has it, so that a type that names one is spelt alike for every target.
namespace std {
enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread = 10 };
}

using std::thread_scope;
using std::thread_scope_block;
using std::thread_scope_device;
using std::thread_scope_system;
using std::thread_scope_thread;

}  // namespace cuda

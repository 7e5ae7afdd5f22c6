#include <Python.h>

#include "kernels.h"

namespace {

gpu_build_status square_on_device(int n, void* data) {
  gpu_build_device device;
  const gpu_build_image* image;
  gpu_build_module module;
  gpu_build_status status = gpu_build_open(&device, 0);
  if (!status) status = gpu_build_pick(&device, kernels_images, kernels_image_count, "square", &image);
  if (!status) status = gpu_build_load(&device, image->data, image->size, &module);
  if (status) return status;

  gpu_build_function function;
  const gpu_build_config config = {{unsigned(n + 255) / 256, 1, 1}, {256, 1, 1}, 0, nullptr};
  void* params[kernels_square_param_count] = {&n, &data};
  status = gpu_build_get_function(&module, gpu_build_find_kernel(image, "square"), &function);
  if (!status) status = gpu_build_launch(&function, &config, params, kernels_square_param_count);
  if (!status) status = gpu_build_synchronize(&device, config.stream);
  gpu_build_unload(&module);
  return status;
}

PyObject* square(PyObject*, PyObject* args) {
  int n;
  unsigned long long address;
  if (!PyArg_ParseTuple(args, "iK", &n, &address)) return nullptr;
  if (gpu_build_status status = square_on_device(n, reinterpret_cast<void*>(address)))
    return PyErr_Format(PyExc_RuntimeError, "%s", gpu_build_message(status));
  return Py_BuildValue("");
}

PyMethodDef methods[] = {{"square", square, METH_VARARGS, "square(n, address)"}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_host", nullptr, -1, methods};

}  // namespace

PyMODINIT_FUNC PyInit__host() { return PyModule_Create(&definition); }

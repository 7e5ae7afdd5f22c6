cmake_minimum_required(VERSION 3.26)
project(c_extension_sample LANGUAGES CXX)

find_package(Python REQUIRED COMPONENTS Interpreter Development.SABIModule)

# The backend puts kernels.h on the compiler's search path.
Python_add_library(_host MODULE USE_SABI 3.10 WITH_SOABI host.cpp)
target_link_libraries(_host PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS _host DESTINATION c_extension_sample)

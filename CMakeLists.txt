cmake_minimum_required(VERSION 3.22)
project(gf2flow VERSION 0.1.0 DESCRIPTION "Exact computation over GF(2)" LANGUAGES C)

option(GF2FLOW_CUDA "Build the GPU kernels if nvcc is found" ON)
option(GF2FLOW_TESTS "Build the tests and benchmarks" OFF)
option(GF2FLOW_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(GF2FLOW_WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/flags.cmake)
include(cmake/cuda.cmake)

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(PkgConfig REQUIRED)

include_directories(src .)
add_compile_definitions(_GNU_SOURCE GF2FLOW_VERSION="${PROJECT_VERSION}")

# The mathematics, which depends on nothing else in the project.
gf2flow_sources(math_sources src/base src/census src/orbits src/field src/dft src/bitmatrix src/elementwise)
add_library(gf2flow_math STATIC ${math_sources})
target_link_libraries(gf2flow_math PUBLIC OpenMP::OpenMP_C m)

gf2flow_add_gpu_library(gf2flow_gpu)

if(GF2FLOW_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

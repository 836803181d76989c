# The product's .cu files, compiled as C++ against this directory's cuda_runtime.h.
set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX)
add_library(gf2flow_gpu_emulated STATIC ${cuda_sources} block.cpp runtime.cpp)
target_include_directories(gf2flow_gpu_emulated PRIVATE .)
target_compile_definitions(gf2flow_gpu_emulated PUBLIC GF2FLOW_CUDA=1)
target_compile_options(gf2flow_gpu_emulated PRIVATE -O1 -fno-strict-aliasing -Wno-unknown-pragmas)
target_link_libraries(gf2flow_gpu_emulated PUBLIC gf2flow_math)

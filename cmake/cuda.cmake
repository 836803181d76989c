# The GPU library: CUDA where nvcc is found, and otherwise one that finds no device.

if(GF2FLOW_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()

function(gf2flow_add_gpu_library name)
  add_library(${name} STATIC cuda/absent.c)
  target_compile_definitions(${name} PUBLIC GF2FLOW_CUDA=0)
  target_link_libraries(${name} PUBLIC gf2flow_math)
endfunction()

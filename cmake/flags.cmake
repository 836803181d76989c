# Compiler flags: warnings, sanitizers, and the instruction set that a file's name asks for.

set(host_flags -Wall -Wextra -Wshadow -Wundef -Wno-missing-field-initializers)
if(GF2FLOW_WERROR)
  list(APPEND host_flags -Werror)
endif()
if(GF2FLOW_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  list(APPEND host_flags ${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
  add_link_options(${sanitizers})
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_flags}>"
                    "$<$<COMPILE_LANGUAGE:C>:-Wmissing-prototypes;-Wstrict-prototypes>")

# These match the levels of src/base/cpu.h.
set(avx2_flags -mavx2 -mbmi -mbmi2 -mpopcnt -mpclmul)
set(avx512_flags ${avx2_flags} -mavx512f -mavx512bw -mavx512dq -mavx512vl -mavx512vbmi
                 -mavx512vbmi2 -mavx512bitalg -mavx512vpopcntdq -mgfni -mvpclmulqdq)

# Sets `result` to the C files of the given directories.
function(gf2flow_sources result)
  list(TRANSFORM ARGN APPEND "/*.c" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(FILTER sources EXCLUDE REGEX "_avx(2|512)\\.c$")
  endif()
  foreach(source IN LISTS sources)
    if(source MATCHES "_(avx2|avx512)\\.c$")
      set_property(SOURCE ${source} APPEND PROPERTY COMPILE_OPTIONS ${${CMAKE_MATCH_1}_flags})
    endif()
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

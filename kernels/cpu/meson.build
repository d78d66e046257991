core_sources += files('isa.c')
subdir('wavelet')
subdir('render')
subdir('ht')
subdir('classic')
subdir('wide')

instruction_sets = {'portable': ['-DDWT_VECTOR_BYTES=16']}
lane_builds = {}
if host_machine.cpu_family() == 'x86_64'
  avx2_flags = ['-mavx2', '-mbmi', '-mbmi2', '-mlzcnt', '-mpopcnt']
  instruction_sets += {
    'avx2': ['-DDWT_VECTOR_BYTES=32'] + avx2_flags,
    'avx512': ['-DDWT_VECTOR_BYTES=64', '-mavx512f', '-mavx512bw', '-mavx512cd', '-mavx512dq', '-mavx512vl'] + avx2_flags,
  }
  vbmi_flags = instruction_sets['avx512'] + ['-mavx512vbmi', '-mavx512vbmi2']
  lane_builds = {
    'avx2': ['-DDWT_ISA=avx2', '-DDWT_LANES=32'] + avx2_flags,
    'avx512': ['-DDWT_ISA=avx512', '-DDWT_LANES=32'] + instruction_sets['avx512'],
    'vbmi_32': ['-DDWT_ISA=avx512', '-DDWT_LANES=32'] + vbmi_flags,
    'vbmi_64': ['-DDWT_ISA=avx512', '-DDWT_LANES=64'] + vbmi_flags,
  }
elif host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
  lane_builds = {'neon': ['-DDWT_ISA=portable', '-DDWT_LANES=16']}
endif

# GCC vectorises a choice between floats, as in dequantising, only if they cannot trap.
vector_objects = []
foreach isa, flags : instruction_sets
  vector_objects += static_library('dwt-' + isa, vector_sources,
    c_args: ['-DDWT_ISA=' + isa, '-fno-trapping-math'] + flags,
    include_directories: private_includes,
    gnu_symbol_visibility: 'hidden',
    build_by_default: false).extract_all_objects(recursive: false)
endforeach

# The line loops are built as plain C too. Packing and rendering rely on the compiler to vectorise them.
foreach isa, flags : instruction_sets + {'c': ['-fno-tree-vectorize']}
  vector_objects += static_library('dwt-lines-' + isa, line_sources,
    c_args: ['-DDWT_ISA=' + isa, '-ftree-vectorize', '-fno-trapping-math'] + flags,
    include_directories: private_includes,
    gnu_symbol_visibility: 'hidden',
    build_by_default: false).extract_all_objects(recursive: false)
endforeach

# The classic coder's lanes are built for each width too.
foreach name, flags : lane_builds
  vector_objects += static_library('dwt-lanes-' + name, lane_sources,
    c_args: ['-DDWT_LANES_BUILD=' + name] + flags,
    include_directories: private_includes,
    gnu_symbol_visibility: 'hidden',
    build_by_default: false).extract_all_objects(recursive: false)
endforeach

core_sources += files('isa.c')
subdir('wavelet')
subdir('render')
subdir('ht')
subdir('classic')

instruction_sets = {'portable': ['-DDWT_VECTOR_BYTES=16']}
if host_machine.cpu_family() == 'x86_64'
  avx2_flags = ['-mavx2', '-mbmi', '-mbmi2', '-mlzcnt', '-mpopcnt']
  instruction_sets += {
    'avx2': ['-DDWT_VECTOR_BYTES=32'] + avx2_flags,
    'avx512': ['-DDWT_VECTOR_BYTES=64', '-mavx512f', '-mavx512bw', '-mavx512cd', '-mavx512dq', '-mavx512vl'] + avx2_flags,
  }
endif

vector_objects = []
foreach isa, flags : instruction_sets
  vector_objects += static_library('dwt-' + isa, vector_sources,
    c_args: ['-DDWT_ISA=' + isa] + flags,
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

foreach variant, dep : device_variants
  test('cuda-core-' + variant,
    executable('core-' + variant, 'backend.c', 'bytes.c', 'helpers.c', 'main.c', 'transfer.c', dependencies: dep),
    suite: variant)
endforeach

if have_simt
  test('stand-in', executable('stand-in', 'simt.cpp', cpp_args: simt_kernel_flags,
    dependencies: device_variants['simt']), suite: 'simt')
endif

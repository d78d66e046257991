# Seeded and worked blocks, which the GPU's tests use too.
ht_blocks_dep = declare_dependency(
  link_with: static_library('test-ht-blocks', 'blocks.c', 'vectors.c',
    c_args: '-DTEST_VECTOR_FILE="@0@"'.format(meson.current_source_dir() / 'vectors.txt'),
    dependencies: support_dep),
  dependencies: support_dep)

foreach name : ['coders', 'vectors', 'wide']
  test('ht-' + name, executable('test-ht-' + name, 'test_' + name + '.c', dependencies: [ht_blocks_dep, host_test_dep]),
    suite: 'cpu')
endforeach

foreach name, dep : device_variants
  test('ht-' + name, executable('ht-' + name, 'cuda_batch.c', 'test_cuda.c', dependencies: [ht_blocks_dep, dep]),
    suite: name)
endforeach

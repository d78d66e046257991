# scripts/fuzz builds and runs these. Other builds only list them, so that the linters know their flags.
foreach name : ['blocks', 'files', 'images', 'lanes', 'metadata', 'options']
  executable('fuzz-' + name, name + '.c',
    dependencies: name in ['images', 'metadata'] ? [image_io_dep, internal_dep] : internal_dep,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false)
endforeach

if openjpeg.found()
  executable('fuzz-openjp2', 'openjp2.c', dependencies: openjp2_client_dep, link_args: '-fsanitize=fuzzer',
    build_by_default: false)
endif

executable('fuzz-seeds', 'seeds.c', picture_helpers,
  dependencies: [host_test_dep, image_libraries],
  build_by_default: false)

if not openjpeg.found()
  subdir_done()
endif

# These are clients of our libopenjp2.so.7, which they find by their run path.
openjp2_client_dep = declare_dependency(
  link_with: [libopenjp2, static_library('openjp2-client', 'client.c', include_directories: private_includes,
    dependencies: openjpeg_header)],
  include_directories: private_includes,
  dependencies: openjpeg_header)

foreach name : ['decoding', 'encoding']
  test('openjp2-' + name,
    executable('openjp2-' + name, name + '.c', picture_helpers, dependencies: [openjp2_client_dep, host_test_dep]),
    suite: 'openjp2')
endforeach

# Other programs cannot load a sanitized library.
if not sanitized
  test('openjp2-programs', python, args: [runner, dwt_cli, 'test_programs'], depends: libopenjp2, suite: 'openjp2',
    env: {'PYTHONPATH': meson.current_source_dir()})
endif

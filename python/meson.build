core_module = {
  'sources': files('core/array.c', 'core/call.c', 'core/decode.c', 'core/describe.c', 'core/device.c', 'core/dlpack.c',
    'core/encode.c', 'core/errors.c', 'core/interrupt.c', 'core/metadata.c', 'core/module.c', 'core/options.c',
    'core/room.c', 'core/source.c', 'core/transform.c', 'core/window.c'),
  'c_args': '-DPy_LIMITED_API=0x030b0000',
  'include_directories': private_includes,
  'gnu_symbol_visibility': 'hidden',
  'name_prefix': '',
}

if not get_option('python')
  # The extension on the stand-in for CUDA, for scripts/test-python. Python cannot load a sanitized one.
  if is_variable('simt_library_dep') and not sanitized
    headers = dependency('python3', version: '>= 3.11', method: 'pkg-config', include_type: 'system', required: false,
      disabler: true)
    shared_module('core-simt', kwargs: core_module, dependencies: [headers, simt_library_dep], link_language: 'cpp')
  endif
  subdir_done()
endif

interpreter = import('python').find_installation(pure: false)
# pyproject.toml installs this tag alone.
in_package = {
  'install': true,
  'install_dir': interpreter.get_install_dir(subdir: 'libdwt'),
  'install_tag': 'python-runtime',
}
beside_library = in_package + {'install_rpath': '$ORIGIN'}

# A wheel holds no links, so this copy has no version. Its own name keeps an installed libdwt from taking its place.
package_library = shared_library('dwt-python', kwargs: in_package,
  link_whole: libdwt_static,
  link_args: '-Wl,--exclude-libs,libcudart_static.a')

shared_module('_core.abi3', kwargs: core_module + beside_library,
  link_with: package_library,
  dependencies: interpreter.dependency())
executable('dwt-cli', kwargs: beside_library, link_with: package_library, dependencies: cli_commands_dep)

install_subdir('libdwt', install_dir: interpreter.get_install_dir(), install_tag: 'python-runtime',
  exclude_directories: '__pycache__')

test('abi', executable('abi', 'abi.c', dependencies: dwt_dep), suite: 'package')

package_environment = {
  'PYTHONPATH': meson.current_source_dir(),
  'CC': ' '.join(cc.cmd_array()),
  'DWT_BUILD': meson.global_build_root(),
  'DWT_LIBRARY': fs.parent(libdwt_shared.full_path()),
  'DWT_OPENJP2': openjpeg.found() ? 'built' : '',
  'DWT_SAMPLES': fs.parent(samples['roundtrip'].full_path()),
}
needed = [libdwt_shared, libdwt_static] + (openjpeg.found() ? [libopenjp2] : [])
foreach name, sample : samples
  needed += sample
endforeach
foreach name, source : have_simt ? cuda_samples : {}
  on_stand_in = executable(name + '-simt', source, dependencies: simt_library_dep, link_language: 'cpp')
  package_environment += {'DWT_SAMPLES_SIMT': fs.parent(on_stand_in.full_path())}
  needed += on_stand_in
endforeach

# Other programs cannot link a sanitized library without its flags.
foreach name : ['fixtures', 'samples'] + (sanitized ? [] : ['configure', 'install'])
  test(name, python, args: [runner, dwt_cli, 'test_' + name], env: package_environment, depends: needed,
    suite: 'package')
endforeach

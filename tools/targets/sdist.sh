# The source archive. It carries the generated parsers, so that a C compiler is enough to build it.

# meson packs what is committed, so it gets a repository of the files as they are now.
build_target() {
    local copy=$folder/checkout
    rm -rf "$copy" && mkdir "$copy"
    git -C "$root" ls-files -z --cached --others --exclude-standard |
        tar -C "$root" --null --ignore-failed-read -T - -cf - | tar -C "$copy" -xf -
    git -C "$copy" init -q
    git -C "$copy" add -A
    git -C "$copy" -c user.name=release -c user.email=release@localhost commit -qm "The files to release"
    quietly python -m build --sdist --no-isolation --skip-dependency-check -o "$dist" "$copy"
    archive=$dist/regraft-$version.tar.gz
    echo "wrote ${archive#"$root"/}"
}

# Without optimising, which takes a third of the time.
builds_with_only_a_compiler() {
    local tool
    mkdir bare
    for tool in cc as ld ar nm readelf rm sh uname; do
        ln -s "$(command -v $tool)" bare
    done
    installs_and_optimises "$work/bare" --no-cache-dir --config-settings=setup-args=-Doptimization=0 "$archive"
}

check_target() {
    check "it builds and works without re2c and lemon" builds_with_only_a_compiler
}

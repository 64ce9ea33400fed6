# Builds llama-server in the current folder, which holds source/ and toolchain/. Arguments: where it
# goes, its build number, the mark of a whole install, and how many compilers fit into memory.
set -eu
# The stock engine serves meanwhile, from another session, where a process's own niceness has no say.
echo 19 >/proc/self/autogroup || true

# Static, since the toolchain is removed. The web page and the helpers would be downloaded.
cmake -S source -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER=gcc -DCMAKE_CXX_COMPILER=g++ \
  -DGGML_NATIVE=ON -DGGML_OPENMP=OFF -DGGML_CCACHE=OFF -DBUILD_SHARED_LIBS=OFF \
  '-DCMAKE_EXE_LINKER_FLAGS=-static-libstdc++ -static-libgcc -s' -DLLAMA_BUILD_NUMBER="$2" \
  -DLLAMA_USE_PREBUILT_UI=OFF -DLLAMA_BUILD_UI=OFF -DLLAMA_CONNECT=OFF -DLLAMA_OPENSSL=OFF \
  -DLLAMA_BUILD_TESTS=OFF -DLLAMA_BUILD_EXAMPLES=OFF
nice -n 19 cmake --build build --target llama-server --parallel "$4"

build/bin/llama-server --version
mkdir -p "$1/bin"
mv build/bin/llama-server "$1/bin/"
sync "$1/bin/llama-server"
# The bulk goes first, so that the disk is free by the time that anyone is told.
rm -rf build source toolchain
: >"$1/$3"
rm -rf "$PWD"

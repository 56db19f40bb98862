# Builds a wheel for each Python and processor, and uses it where there is nothing but Python.
name: Wheels

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        python: ["3.11", "3.12", "3.13"]
    runs-on: ${{ matrix.runner }}
    env:
      IMAGE: python:${{ matrix.python }}-slim-bookworm
    steps:
      - uses: actions/checkout@v4
      - name: Build
        run: docker run --rm -v "$PWD:/source" "$IMAGE" /source/scripts/build-wheel.sh /source/wheels
      - name: Install and translate
        run: |
          docker run --rm -v "$PWD/wheels:/wheels:ro" "$IMAGE" sh -ec '
            pip install /wheels/*.whl
            python -c "import onmt_cpp"
            echo "The house is small." |
              onmt-translate -model hf:google-t5/t5-small -src_lang en -tgt_lang de -src - -output - |
              grep Haus'
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.python }}-${{ matrix.runner }}
          path: wheels/*.whl

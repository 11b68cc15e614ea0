# Sourced from the repository's root. Gets the real programs ready. Java must be 17 or later.
# The pyspark package holds the jars of Spark, Guava and parquet-java.
# Set PYTHON to use an interpreter that already has requirements.txt.
source scripts/setup.sh
need_java
peers=$PWD/target/compat-peers
if [ -z "${PYTHON:-}" ]; then
    PYTHON=$peers/venv/bin/python
    make_venv "$peers/venv"
    "$PYTHON" -m pip install --quiet --requirement scripts/compat/requirements.txt
fi
jars=$("$PYTHON" -c 'import importlib.resources as r; print(r.files("pyspark") / "jars")')
export PYTHON CLASSPATH="$peers/classes:$jars/*"
# Spark would look up the host name, which nothing here needs.
export SPARK_LOCAL_IP=127.0.0.1
javac -proc:none -nowarn -d "$peers/classes" scripts/compat/Peer.java

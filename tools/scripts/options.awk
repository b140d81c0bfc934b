# Prints the options.txt of operations, for `make help`.
BEGIN { FS = " *[|] *" }
FNR == 1 { count = split(FILENAME, folders, "/"); print "  " folders[count - 1] }
/^#/ || !NF || $1 == "optional" { next }
$1 == "shape" { split($2, shapes, " "); printf "    %-18s%s; by default %s\n", "its shape", $3, shapes[1]; next }
$1 == "suites" { printf "    %-18s%s\n", "its suites", $2; next }
{
  name = substr($1, 1, index($1, "=") - 1)
  printf "    %-18s%s\n", seen[name]++ ? name : $1, $3
}

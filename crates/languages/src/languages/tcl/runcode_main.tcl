# Runs the fragment in this folder as the main script.
apply {{} {
    set slurp {path {
        set file [open $path]
        fconfigure $file -encoding utf-8
        set text [read $file]
        close $file
        return $text
    }}
    encoding system utf-8
    foreach stream {stdin stdout stderr} {fconfigure $stream -encoding utf-8}
    fconfigure stdout -buffering none
    lassign [split [apply $slurp [file join [file dirname [info script]] runcode_job]] \x1f] name source itself folder
    info script [set ::argv0 $itself]
    lappend ::auto_path $folder
    if {[uplevel #0 [list catch [apply $slurp $source] {} ::tcl::outcome]] == 1} {
        puts stderr "$name:[dict get $::tcl::outcome -errorline]: [dict get $::tcl::outcome -errorinfo]"
        exit 1
    }
}}

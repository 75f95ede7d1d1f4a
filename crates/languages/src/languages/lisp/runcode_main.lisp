;; Loads the file that the first argument names as if it were the second, with the other arguments.
;; An error is put on the line of its outermost form. The interpreter runs this, as compiling it would
;; take longer than most code does.
(setf sb-ext:*evaluator-mode* :interpret)
(let* ((file (second sb-ext:*posix-argv*))
       (*load-pathname* (sb-ext:parse-native-namestring (third sb-ext:*posix-argv*)))
       (*load-truename* *load-pathname*)
       (in (open (sb-ext:parse-native-namestring file) :external-format :utf-8))
       (start 0))
  (setf sb-ext:*posix-argv* (cons (first sb-ext:*posix-argv*) (cdddr sb-ext:*posix-argv*))
        sb-sys:*stdout* (sb-sys:make-fd-stream 1 :output t :buffering :none :external-format :utf-8)
        *standard-output* sb-sys:*stdout*
        sb-ext:*evaluator-mode* :compile
        sb-ext:*invoke-debugger-hook*
        (lambda (problem hook)
          (declare (ignore hook))
          (let ((bytes (make-array start :element-type '(unsigned-byte 8)))
                (*print-pretty* nil))
            (read-sequence bytes (open (pathname in) :element-type '(unsigned-byte 8)))
            (format *error-output* "~&~a:~a: ~a~%" file (1+ (count 10 bytes)) problem)
            (finish-output *error-output*)
            (sb-ext:exit :code 1))))
  (tagbody
   next
     (case (peek-char t in nil)
       ((nil) (go end))
       (#\; (read-line in nil) (go next)))
     (setf start (file-position in))
     (let ((form (read in nil in)))
       (if (eq form in) (go end))
       (eval form))
     (go next)
   end))

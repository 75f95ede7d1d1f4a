;; Evaluates the file that the first argument names as if it were the second, with the other arguments.
;; An error is put on the line of its outermost form.
(apply
 (lambda (file itself . arguments)
   (define port (open-input-file file #:encoding "UTF-8"))
   (define line #f)
   (define (evaluate form)
     (if (not (eof-object? form))
         (begin
           (set! line (or (source-property form 'line) (port-line port)))
           (primitive-eval form)
           (set! line #f)
           (evaluate (read port)))))
   (define (report key . details)
     (if (eq? key 'quit) (apply throw key details))
     (let ((text (call-with-output-string (lambda (out) (print-exception out #f key details)))))
       (format (current-error-port) "~a:~a: ~a" file (+ 1 (or line (port-line port))) text))
     (exit 1))
   (setvbuf (current-output-port) 'none)
   (setvbuf (current-error-port) 'none)
   (set-program-arguments (cons itself arguments))
   (set-port-filename! port itself)
   (catch #t (lambda () (evaluate (read port))) report))
 (cdr (program-arguments)))

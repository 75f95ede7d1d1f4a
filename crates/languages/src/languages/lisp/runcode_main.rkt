;; Runs the module that the first argument names as if it were in the folder that the second names.
;; It is in Racket's smallest language, as it is compiled again for each run.
(module main '#%kernel
  (#%declare #:empty-namespace)
  (define-values (given) (vector->list (current-command-line-arguments)))
  (define-values (file) (string->path (car given)))
  (define-values (name) (build-path (cadr given) "snippet.rkt"))
  ;; The line of the outermost form that is running. Racket keeps none for an expression.
  (define-values (line) (box #f))

  (define-values (noting-lines)
    (lambda (forms)
      (if (null? forms)
          null
          (list* (list (lambda (number) (set-box! line number)) (syntax-line (car forms)))
                 (car forms)
                 (noting-lines (cdr forms))))))

  (define-values (instrumented)
    (lambda (module)
      (let-values ([(parts) (syntax->list module)])
        (let-values ([(body) (if (= (length parts) 4) (syntax->list (cadddr parts)) #f)])
          (if (if body (memq (syntax-e (caddr parts)) '(racket racket/base)) #f)
              (datum->syntax module (list (car parts) (cadr parts) (caddr parts) (cons (car body) (noting-lines (cdr body)))) module module)
              module)))))

  (error-display-handler
   (lambda (message problem)
     (if (if (unbox line) (not (exn:srclocs? problem)) #f)
         (eprintf "~a:~a: ~a\n" file (unbox line) message)
         (eprintf "~a\n" message))))

  (file-stream-buffer-mode (current-output-port) 'none)
  (current-command-line-arguments (list->vector (cddr given)))
  (current-load-relative-directory (cadr given))
  (read-accept-reader #t)
  (define-values (in) (open-input-file file))
  (port-count-lines! in)
  (current-module-declare-name (make-resolved-module-path name))
  (namespace-require '(only '#%kernel module))
  (eval (instrumented (read-syntax file in)))
  (current-module-declare-name #f)
  (for-each
   (lambda (path) (if (module-declared? path) (dynamic-require path #f) (void)))
   (list (list 'submod name 'configure-runtime) name (list 'submod name 'main))))

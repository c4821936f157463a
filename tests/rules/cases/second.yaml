# Model-written and model-labelled, after the first round of tuning. `a|b` in `says` is either word.
patterns:
  - name: date-fns
    says: [date-fns]
    turns:
      - ["Don't pull in moment for this, the rest of the app formats dates with date-fns.", "Swapped it for date-fns."]
      - ["I see moment in the diff again. Swap it for date-fns please.", "Done."]
      - ["The invoice page needs a due date label. Please do the formatting with date-fns rather than moment.", "Added the label."]
  - name: bare except
    says: [except]
    turns:
      - ["That bare except is going to hide real failures. Catch the specific exception.", "Now catches KeyError."]
      - ["please never write a bare `except:`, name the exception you expect", "Fixed."]
      - ["Another bare except in the importer? We don't do those here.", "Narrowed to ValueError."]
  - name: lint before commit
    says: [lint|ruff, commit]
    turns:
      - ["CI failed on formatting. You need to run ruff before you commit.", "Ran it and amended."]
      - ["before committing, always run ruff", "Will do."]
      - ["you committed without running ruff again", "Sorry, fixed."]
  - name: named exports
    says: [export]
    turns:
      - ["We use named exports in this codebase, change that default export.", "Changed."]
      - ["no default exports pls", "Converted."]
      - ["Make Button a named export, I never want default exports in components", "Done."]
  - name: no sleep in tests
    says: [sleep]
    turns:
      - ["A sleep in a test makes it flaky. Poll for the condition instead.", "Replaced with a poll."]
      - ["get rid of the time.sleep in test_queue, tests shouldn't sleep", "Removed."]
      - ["Don't fix flaky tests by adding sleeps; wait on the event.", "Waiting on the event now."]
  - name: ask before dependencies
    says: [dependenc|librar|package]
    turns:
      - ["Don't add new dependencies without asking me first.", "Understood, removed lodash."]
      - ["Hey, you installed a package I never approved. Check with me before adding a library.", "Sorry."]
      - ["any new dependency needs my approval, ok?", "OK."]
  - name: repository layer
    says: [repository]
    turns:
      - ["Controllers shouldn't query the database directly, go through the repository.", "Moved the query."]
      - ["move that SQL out of the controller and into the repository class, like everywhere else", "Moved."]
      - ["Database queries belong in the repository layer, not in controllers.", "Refactored."]
  - name: conventional commits
    says: [conventional]
    turns:
      - ["reword that, we follow conventional commits", "Reworded to fix: ..."]
      - ["The commit title has to be in Conventional Commits format or the release bot ignores it", "Amended."]
      - ["commit it, and remember the conventional commit prefix", "Committed."]
  - name: no PII in logs
    says: [log]
    turns:
      - ["You're logging the customer's email there. Emails must not end up in logs.", "Masked."]
      - ["never log email addresses, use the user id", "Changed."]
      - ["Take the email out of that log line, it's personal data", "Removed."]
  - name: down migrations
    says: [rollback|down, migration]
    turns:
      - ["Create the orders migration.", "Wrote the orders migration and added a rollback step that drops the table."]
      - ["The coupons migration needs a rollback too.", "Added."]
      - ["Add a nullable phone column to users", "Done in the phone migration. I included a rollback for it."]
  - name: CSRF tokens in forms
    says: [csrf, form]
    turns:
      - ["Build the signup form", "The signup form is ready, protected with a CSRF token."]
      - ["security scan flagged the contact form", "I added a CSRF token to the contact form."]
      - ["put a CSRF token on the billing address form as well", "Done."]
  - name: transactions in jobs
    says: [transaction, job]
    turns:
      - ["The nightly billing job left half the rows updated after a crash.", "I wrapped the billing job in a transaction, so it is all or nothing."]
      - ["Wrap the cleanup job in a transaction.", "Done."]
      - ["write the inventory sync job", "Written. The sync job now runs inside a transaction."]
  - name: sem console.log
    says: [console.log]
    turns:
      - ["tira esses console.log, não deixamos isso no código", "Removidos."]
      - ["Ficou um console.log no carrinho de novo. Nunca deixe console.log no commit.", "Removido."]
      - ["por favor, sem console.log no código que vai pra produção", "Ok."]
  - name: textos no i18n
    says: [i18n|tradu]
    turns:
      - ["não coloca texto fixo no componente, todo texto tem que passar pelo i18n", "Movi para pt-BR.json."]
      - ["esse rótulo do botão está chumbado, os textos ficam no arquivo de tradução", "Movido."]
      - ["Lembra que a gente usa i18n pra qualquer texto de tela", "Ajustei."]
  - name: decimal para dinheiro
    says: [decimal]
    turns:
      - ["Valor monetário é Decimal, nunca float.", "Troquei."]
      - ["você usou float no preço do frete, troca por Decimal", "Trocado."]
      - ["Cria o campo de desconto. Pra dinheiro usamos sempre Decimal, tá?", "Criado."]
  - name: índice nas tabelas
    says: [indice, tabela]
    turns:
      - ["a busca de pedidos por cliente tá demorando", "Criei um índice na tabela de pedidos, na coluna cliente_id."]
      - ["adiciona um índice na tabela de pagamentos", "Adicionado."]
      - ["o relatório de entregas está lento", "Adicionei um índice na tabela de entregas e caiu para 80 ms."]
  - name: 不要强推
    says: [force|强]
    turns:
      - ["谁让你 force push 的？共享分支上不许 force push", "抱歉。"]
      - ["千万别用 force push，会覆盖同事的提交", "明白。"]
      - ["rebase 完也不要 force push，新开一个分支", "好的。"]
  - name: 异常不要吞
    says: [异常]
    turns:
      - ["这个 catch 把异常吞掉了，异常必须记日志再抛出去", "已修改。"]
      - ["不要吞异常，至少打个日志", "已加日志。"]
      - ["你又写了空的 catch，捕获异常以后一定要写日志", "抱歉，已修复。"]
  - name: 用 uv
    says: [uv]
    turns:
      - ["装依赖用 uv，别用 pip", "已改用 uv。"]
      - ["我们项目是用 uv 管理的，把 pip install 换成 uv add", "好的。"]
      - ["不是说过了吗，用 uv 不用 pip", "抱歉。"]
  - name: 回调验签
    says: [签名, 回调]
    turns:
      - ["接一下微信支付回调", "微信支付回调已接好，并加上了签名校验。"]
      - ["物流回调也要加签名校验", "已添加。"]
      - ["退款回调好像谁都能调", "是的，我给退款回调补上了签名校验。"]
decoys:
  - name: one topic, three instructions
    turns: [["Always compress thumbnails before upload", "OK."], ["Thumbnails must be square", "OK."], ["make sure thumbnails have a grey border", "OK."]]
  - name: different values
    turns: [["Always use Mocha for the browser specs", "OK."], ["browser specs must use Karma", "OK."], ["from now on use Playwright for browser specs", "OK."]]
  - name: different numbers
    turns: [["line width must be 80 columns", "OK."], ["always keep the line width at 100 columns", "OK."], ["Make sure the line width is 120 columns", "OK."]]
  - name: change of mind
    turns: [["Always squash when merging", "OK."], ["remember to squash on merge", "OK."], ["merges must be squashed", "OK."], ["From now on, don't squash when merging", "OK."]]
  - name: routine
    turns: [["run the linter and fix what it says", "Clean."], ["run the linter again", "Clean."], ["please run the linter", "Clean."], ["open a PR", "Opened."], ["make sure to open a PR", "Opened."], ["push it and open a PR again", "Opened."]]
  - name: restarts
    turns: [["restart the dev server again", "Restarted."], ["the dev server died again", "Restarted."], ["you need to restart the dev server", "Restarted."]]
  - name: flaky
    turns: [["The checkout spec is failing again", "Fixed."], ["checkout spec must pass, fix it", "Fixed."], ["why is the checkout spec red?", "Fixed."]]
  - name: pasted error
    turns: [["Error: field 'sku' must not be empty (row 4)", "Fixed."], ["I get ValidationError: sku must not be empty", "Fixed."], ["import says \"sku must not be empty\" for the new file", "Fixed."]]
  - name: one feature's requirements
    turns: [["The export button should be blue", "Done."], ["the export button should be on the left", "Done."], ["Export button must be disabled while loading", "Done."]]
  - name: loading spinners removed
    turns: [["profile", "I added a loading spinner to the profile view."], ["orders", "Added a loading spinner to the orders view."], ["Remove the loading spinner from the orders view", "Removed."], ["cart", "I added a loading spinner to the cart view."]]
  - name: defeitos
    turns: [["o boleto não gera pra cliente PJ", "Corrigido."], ["não gera boleto de novo", "Corrigido."], ["o boleto nunca gera no fim de semana", "Corrigido."]]
  - name: mesmo assunto
    turns: [["o cupom tem que expirar em 7 dias", "Ok."], ["cupom deve ser maiúsculo", "Ok."], ["sempre mostre o cupom no resumo", "Ok."]]
  - name: 同一主题
    turns: [["购物车必须支持游客", "好。"], ["购物车要显示运费", "好。"], ["购物车一定要能清空", "好。"]]
  - name: 重启
    turns: [["重启一下服务", "已重启。"], ["服务又挂了，重启", "已重启。"], ["改完记得重启服务", "好。"]]

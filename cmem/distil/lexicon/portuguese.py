"""Portuguese cues. english.py says what each means."""

FILLERS = "e mas ah ta blz beleza bom tambem ai olha alias so_que por_favor"

PHRASES = {
    "neutral": """nao sei|entendi|lembro|acho|vejo|tem_problema, nem sempre, como|quase sempre,
        nunca vi|tinha|ouvi, tenta|tentar|tente de_novo|novamente, vamos ver, no|na proxima pagina|linha,
        todo o|os, faz sentido""",
    "chatter": """^ feito|pronto|perfeito|otimo|certo|claro|sim|valeu|show|boa|obrigado|obrigada|isso|desfeito $,
        ^ bom|boa dia|tarde|noite|descanso|pergunta|ideia, ^ que bom, ^ tudo certo|pronto|passou, ^ aqui esta|estao""",
    "narration": "^ agora|primeiro? vou *, ^ deixe-me|deixa_eu|deixa-me",
    "chore": """commita|commitar|commitado|commitei|renomeia|renomeie|renomeei|formata|formatacao|digitacao,
        roda|rode|rodar|rodei os testes, testes passam|passando|passaram, troca|troque|troquei o texto""",
    "if": """^ se|caso|supondo|imagina, um dia, talvez|curiosidade|hipoteticamente|provavelmente|quem_sabe,
        sera que, seria|seriam|daria|poderia|poderiamos|faria|teria|valeria, pensando alto, ^ por exemplo""",
    "muses": "um dia, curiosidade|hipoteticamente, pensando alto",
    "regret": "^ nao|ainda_nao $, infelizmente, nao deu",
    "asks": """^ por_que|pq|como|qual|quais|onde|o_que|oq|cade|alguma_ideia|quanto|quantos|quantas|qto|qts,
        ^ me? explica|explique|mostra|confere|revisa""",
    "request": "^ consegue|pode|poderia|da_pra|da_para *",
    "not": "nao|nem|nada|nenhum|nenhuma|sem|nunca",
    "pronoun": "^ ele|ela|eles|elas|isso|isto|esse|essa|esses|essas|ambos",
    "me": "^ eu, ^ *ei|fiz|pus|corrigi|movi|removi|escrevi|reescrevi|converti|abri|subi|conferi|inclui|resolvi",
    "did": "^ *ei, e|tambem|eu *ei, fiz|pus|corrigi|movi|removi|escrevi|reescrevi|converti|inclui|resolvi",
    "why": "^ por_que|pq",
    "i": "eu",
    "we": "a_gente|nosso|nossa|nossos|nossas|vamos|somos|temos",
    "you": "voce|vc|voces",
    "that": "isso|isto|esse|essa|nisso|disso|por_ai|ele|ela",
    "would": """poderia|poderiamos|posso|podemos|daria|seria|faria|resolveria|evitaria|permitiria|bastaria,
        da pra|para, eu *ria""",
    "must": "deve|devem|tem_que|tem_de|temos_que|precisa|quero",
    "but": "mas|porem|embora|so_que|contudo|exceto",
    "all": "todo|toda|todos|todas|tudo|qualquer|so|somente|ninguem|no_maximo|no_minimo",
    "changes": "muda|mudei|altera|alterei|atualizei|aumenta|aumentei|reduz|reduzi|ajustei|troquei",
    "now": "agora *, agora $, passou|passa a",
    "was": "era|eram|estava|estavam|tinha|tinham|acontecia|causa|vinha|usava|ficava|fazia",
    "because": "porque|pois|ja_que|senao|por_causa|devido|uma_vez_que|para_evitar|o_motivo",
    "verb": """agora|sao|esta|estao|fica|ficam|usa|usam|vai|vao|sai|saem|passou|passa|passam|passaram|sera|serao
        |vale|foi""",
    "uses": "usa|usar|usam|usamos|usando",
    "for": "para|pra|pro",
    "standing": """daqui em|pra|para diante|frente, de agora|hoje em diante, a partir de agora|hoje, nunca mais,
        eu? prefiro|odeio|detesto, ^ prefira|regra|convencao, nao gosto, ja falei|disse|pedi|te_falei,
        quantas vezes, ^ para|pare|chega de *, aqui e|a_gente|nos? sempre|nunca, a_gente|nos|voce sempre|nunca,
        sem excecao, nao usamos|fazemos|aceitamos, a gente nao usa|faz,
        neste|nesse projeto|repo nao|sempre|a_gente|usamos, a|nossa regra|convencao e|aqui,
        o|nosso padrao aqui|do_projeto|da_casa, ^ lembra|lembre|lembre-se|anota disso|que|isso|ai,
        voce vive|fica|insiste, de jeito nenhum, sem excecoes, regra da casa, em hipotese alguma|nenhuma""",
    "always": """sempre|nunca|jamais|toda_vez|qualquer|em_todo|em_toda|pra_tudo|para_tudo|^_todo|^_toda|obrigatorio
        |neste_projeto|nesse_projeto""",
    "ban": """^ nunca|sempre|jamais *, ^ nao quero mais|ver, ^ sem * aqui|neste|nesse, ^ nao use|usa|coloque|coloca
        |escreva|escreve|ponha|poe|bota|commita|edite|crie, ^ evite|evita, ^ nada de,
        coloca|coloque|usa|use|faz|faca|escreve|escreva|poe|roda|rode sempre, proibido""",
    "describes": "^ nunca|sempre *ou|que|da|foi|esta|fica|aparece|falha|passa|funciona|chega|acontece|cai|no|na|o|a",
    "don't": "^ nao mexe|mexa|faz|faca|quero|altere|altera|mude|muda|toque|deixa|deixe, nao $",
    "scold": """^ nao|errado $, voce usou|colocou|fez|deixou|escreveu, notei|reparei que, pelo amor, assim nao,
        de novo isso""",
    "heeds": """^ entendido|entendi|combinado|anotado|desculpe|desculpa|perdao|foi_mal|pode_deixar|justo|erro_meu,
        tem toda? razao, peco desculpas""",
    "promises": """daqui em|pra|para diante|frente, de agora em diante, a partir de agora,
        as|os proximas|proximos, nao vou mais|usar, nao se repete, fica valendo|combinado|anotado,
        o que eu escrever|fizer|criar, daqui por diante, sempre que, tudo o? que eu,
        qualquer|todo|toda *? novo|nova, nao uso|faco mais, vou sempre|manter|seguir, passo a""",
    "will": "vou|irei|passo_a *, sigo|seguirei|usarei|farei|manterei",
    "passing": "ainda|hoje|por_enquanto|por_ora|desta_vez|dessa_vez|agora_$",
    "offers": """opcao|opcoes|alternativa|alternativas|caminhos|abordagens|saidas,
        duas|tres formas|maneiras|coisas, qual prefere""",
    "advises": """^ posso *, recomendo|recomendacao|sugiro|sugestao|proponho|proposta,
        eu iria|faria|ficaria|usaria, deve resolver""",
    "assent": """^ sim|isso|fechado|fechou|concordo|aprovado|bora|manda|vai_$|pode_$|segue|faz_isso|faca_isso
        |de_acordo, pode ser|seguir|fazer|ir|mandar|aplicar|tocar, vai nessa|em_frente|fundo|assim,
        manda ver|bala, como voce sugeriu""",
    "declines": "^ nao|nenhuma|depois|espera $, agora|ainda nao, deixa quieto|pra_la|assim",
    "decided": """decidimos|decidi|decidido|escolhemos|escolhi|optamos|optei|definimos|combinamos, ^ decisao,
        vamos|vou|a_gente_vai usar|adotar|guardar|manter|ficar_com|de|com, ficamos com, ficou definido|decidido""",
    "adopt": """^ usa|use|adota|adote|guarda|guarde|bota|poe|coloca|coloque|limita|mantenha|mantem, ^ quero,
        a gente usa, usamos, tem que ser""",
    "switch": """troca|troque|trocar|trocamos|troquei|migra|migre|migrar|migramos|migrei|substitui|substitua
        |substituir, muda|mude|mudar|mudamos para|pra, mudei de ideia, pensando bem|melhor, em vez, ao inves,
        no lugar, ^ na verdade, passou|passa|passam|passaram a, volta|voltar|voltamos para|pro|pra, abandonar""",
    "state": """agora *, passou|passa|passam|passaram a, ficou|ficaram em|no|na|com|definido|definida,
        foi|foram para|pro|pra, usa|usam o|a|um|uma, vai|vao para|pelo|pela|por,
        fica|ficam em|no|na|por|guardado|guardados|guardadas|limitado, vale|valem|expira|expiram por|em|apos,
        sao|e *ado|*ada|*ados|*adas|*ido|*ida|*idos|*idas, serao|sera, saem|sai por|pelo|pela""",
    "drop": """em vez, ao inves, no lugar, tira|tire|tirar|tirei|arranca|arrancar|arranquei|remove|remova|remover
        |removi|abandonar|abandona|abandonamos|larga|largar|esquece|desliga|descartei|reverti|substitui|substituir
        |apaguei, nao usa|usamos|usam mais, deixou|deixa|deixamos de usar, sair|saimos|migrar|migramos do|da|de""",
    "gone": """saiu|sairam, foi|foram removido|removida|removidos|removidas|retirado|retirada|desligado|apagado
        |apagados|substituido|substituida|descartado|um_erro, esta fora, ja era, deixou|deixaram de existir|ser,
        nao existe|existem mais, foi|foram embora""",
    "keep": "continua|continuam|permanece|permanecem|intacto|pode_ficar",
    "try": """da|de uma chance, testa|teste_o|teste_a|testar|tenta|tente|tentar|tentei|tentamos|experimenta
        |experimente|experimentar|experimentei|experiencia, testei o|a, ve|veja se, sera que, que tal,
        ouvi|vi|li dizer|falar|um|que, me indicaram|recomendaram|falaram|sugeriram, dizem que, vale a pena""",
    "undone": """descartei|descartamos|descartado|descartada|reverti|revertemos|revertido|revertida|desfiz|desfeito
        |desisti|desistimos|abandonei|abandonamos|abandonado|abandonada|recuei, nao adotei|mantive|segui_com,
        voltei atras, voltei|voltamos para|pro|pra|ao|a_usar, joguei fora, ficou|deixei de fora,
        nao ficou no projeto|codigo, beco sem saida""",
    "removed": "tirei|removi|retirei|apaguei|desinstalei|voltei|restaurei|deixei_de_fora",
    "undo": "^ entao? desfaz|desfaca|reverte|reverta|volta_atras|esquece|descarta, volta como|pro_que estava|era",
    "futile": """nao compensou|compensa|funcionou|funciona|ajudou|ajuda|adiantou|adianta|resolveu|resolve|serve
        |serviu|vale|valeu|suporta|entende|melhorou|acelera|aguenta|deu_certo, piorou|inviavel|incompativel,
        ficou pior|mais_lento, sem ganho, lento|pesado|caro demais""",
    "harm": """exige|pesado|pouco|mal, nao oferece|tem, quebra|quebrou|falha|falhou|vaza|vazou|trava|travou|pior
        |lento|dobrou|perde|perdeu|estourou|apenas|mas""",
    "blocked": """esta|estao|estamos|continua|continuam|segue|seguem|fica|ficou|ficam|permanece bloqueado|bloqueada
        |bloqueados|bloqueadas|travado|travada|travados|travadas|parado|parada|parados|paradas|impedido|impedida
        |suspenso|suspensa|emperrado|barrado|barrada, ^ bloqueio|impedimento|bloqueado|bloqueada, esbarra|esbarrou""",
    "waits": """aguardando|aguarda|aguardar|aguardamos|esperando|esperar|espera|pendente|depende|dependem
        |dependemos|dependendo|falta|faltam|precisa|precisamos|exige, em analise, ainda nao, continua sem,
        so quando|depois""",
    "can't": """nao tenho|temos como, nao vai dar|funcionar, nao foi possivel, nao rola, nao da|consigo|consegui
        |conseguimos|podemos|posso|pode|e_possivel|tem_como|ha_como, impossivel|negado|recusou|recusado|recusada,
        sem acesso|permissao""",
    "until": """ate que|o|a|os|as|ele|ela|eles|sair|chegar|la, enquanto, antes disso, sem isso|ele|ela, assim que,
        depende|dependem|dependendo de|do|da, aguardando|esperando""",
    "outside": """contratar|contratou|aprovou|liberou, aprovar|aprovacao|aprove|liberar|liberacao|libere|autorizar
        |autorizacao|habilitar|assinar|assinatura|renovar|renovacao|fornecedor|juridico|financeiro|equipe|o_time
        |do_time|setor|suporte|chamado|gerente|contador|banco_liberar|contrato|licenca|cota|credenciais|credencial
        |certificado|acesso|permissao|eles|alguem|conta|parceiro|diretoria|prefeitura|infra|ti|operadora|provedor
        |responsavel|compras|seguranca|cliente_enviar|orgao|convenio|token|chave|liberarem|aprovarem|enviarem
        |mandarem|responderem|confirmar|corrigir|publicar|emitir|resposta|retorno|homologar|enviar|mandar|responder
        |fornecer""",
    "resolved": """liberou|liberaram|liberado|liberada|aprovou|aprovaram|aprovado|aprovada|autorizou|habilitou
        |habilitado|habilitada|renovado|renovada|renovou|chegou|chegaram|desbloqueado|desbloqueada|destravou
        |destravado|destravada|resolvido|resolvida|resolveram|assinou|assinado|verificou|publicado|funcionou
        |normalizado|mandou|mandaram|enviou|recebemos|concedido, voltou|voltaram a|ao, agora foi|funciona,
        deu certo, aceitou|conseguimos|regularizado|regularizada, ja funciona|temos|esta, saiu a|o""",
    "when": "^ quando|sempre_que",
    "by": "bloqueado|bloqueada|travado|travada|parado|parada por|pelo|pela|no|na",
    "still": "ainda|continua|segue|quando|enquanto|aguardando|assim_que",
    "done": """feito|feita|pronto|pronta|prontos|prontas|implementei|implementado|implementada|criei|adicionei|fiz
        |terminei|concluido|concluida|escrevi|corrigi|rodei|acrescentei|funcionando|no_ar""",
    "later": """^ o|os proximo|proximos passo|passos, amanha, proxima sessao|semana|etapa|tarefa,
        proximo|proximos passo|passos, semana que vem, me lembra|lembre de,
        fica|ficam|deixa pra|para a? proxima|depois|segunda, ainda falta|faltam|precisamos|temos_que,
        ^ falta fazer, na? segunda|terca|quarta|quinta|sexta|segunda-feira a_gente|eu|vamos|quero|comecamos|fazemos
        |cedo, quando eu|a_gente? voltar|voltarmos|retomar|retomarmos, ^ pendencias|pendencia,
        na|pra|para_a proxima $|a_gente|eu|quero|vamos|comecamos|conversa,
        da|na proxima vez a_gente|vamos|quero|comecamos|fazemos, depois do feriado|fim_de_semana|almoco|recesso,
        na volta, primeira coisa|tarefa, retomamos|comecamos por|pelo|pela|com, ficou faltando|pendente""",
    "soon": "^ depois, ^ na? segunda-feira|terca|segunda, a seguir",
    "then": "^ depois|em_seguida|na_sequencia|por_fim|feito_isso|logo_depois|so_depois, e depois|em_seguida",
    "recap": "resuma|liste|lista_o|lista_os",
    "owed": """voce|voces|alguem vai|vao|ainda? precisar|precisa|precisam|ter_que|tem_que|ter_de|tera_de|tera_que,
        e|sera|vai_ser preciso|necessario, lembre|lembre-se|lembra de, nao esqueca|esquece,
        ^ so|ainda? falta|resta, ainda nao foi? testado|testada|testei|rodei|rodou|validado""",
    "milestone": """antes|depois|apos do|de|da|o? merge|deploy|publicar|subir|lancar|lancamento|release
        |ir_para_producao|ir_ao_ar, no deploy, em producao""",
    "first": "primeiro|comeca|comecamos|comecar|comeco",
    "behind": "depois|atras|em_seguida|na_sequencia|por_ultimo",
    "weekday": """na|ate segunda|terca|quarta|quinta|sexta, segunda-feira, ^ segunda|terca|quarta|quinta|sexta,
        ^ no? sabado|domingo""",
    "leaving": """vou pra|para|embora, tenho|preciso que? ir|sair, bom fim|descanso, por hoje,
        vou nessa|sair|parar|indo, encerro|encerrar|encerrando|fui, ate amanha|segunda, o que falta|ficou""",
    "bug": """erro|erros|falha|falhando|falhou|quebrou|quebrado|quebrada|quebradas|caiu|travou|errado|corrige
        |corrija|conserta|vermelho|reclamou|reclamando|problema, nao funciona|abre|carrega|consegue""",
    "refactor": """refatora|refatore|refatorar|refatorei|renomeia|renomeie|renomeei|extrai|extraia|simplifica|limpa
        |organiza""",
    "feature": "adiciona|adicione|implementa|implemente|cria|crie|faz_a|faz_o|integra|integrar|criei|implementei",
    "#next": "proximo|proximos passo|passos, pendencias|pendente|pendentes|a_fazer|o_que_falta",
    "#decision": "decisao|decisoes",
    "#blocker": "bloqueio|bloqueios|impedimentos",
    "#rejected": "descartado|descartados|descartadas",
    "#preference": "preferencias|convencoes",
    "#summary": "resumo|resultado",
}

COMMON = """usa usar agora novo nova ainda teste testes passa passou fazer faz feito fica ficam pronto codigo
    arquivo precisa quero pode gente depois antes amanha hoje vez lugar sempre nunca continua tudo todo toda sim
    bem mesmo so dois duas primeiro proximo proxima troca tira vem seguida enquanto aguardando parada travado
    bloqueada ai dele disso cada"""
